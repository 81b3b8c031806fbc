import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { constants } from 'node:http2';
import { apnsSender, hexToken, startTestSandbox, until } from './sandbox.ts';

let sandbox;
beforeAll(async () => (sandbox = await startTestSandbox()));
afterAll(() => sandbox.stop());

test('rules play in order, and only within their scope', async () => {
  const { push } = await apnsSender(sandbox);
  const token = hexToken();
  await sandbox.script({
    token,
    times: 1,
    status: 429,
    reason: 'TooManyRequests',
    headers: { 'retry-after': '7' },
  });
  const outage = await sandbox.script({ token, status: 503, body: { reason: 'Shutdown' } });

  expect((await push()).status).toBe(200);
  expect(await push({ token })).toMatchObject({
    json: { reason: 'TooManyRequests' },
    headers: { 'retry-after': '7' },
  });
  expect(await push({ token })).toMatchObject({ status: 503, json: { reason: 'Shutdown' } });
  expect(await outage.hits()).toBe(1);
  await outage.clear();
  await push({ token });
  expect((await sandbox.pushes({ token })).map(({ accepted }) => accepted)).toEqual([false, false, true]);
});

test('a held push is delivered at once and answered on release', async () => {
  const { push, credential, notificationId } = await apnsSender(sandbox);
  const rule = await sandbox.script({ credential, after: 1, times: 1, hold: true });
  await push();
  let answered = false;
  const held = push().finally(() => (answered = true));
  await until(
    () => sandbox.counts(notificationId),
    ({ accepted }) => accepted === 2,
  );
  await push();
  expect(answered).toBe(false);
  await rule.clear();
  expect((await held).status).toBe(200);
});

test.each([
  [{ fault: 'reset' }, constants.NGHTTP2_INTERNAL_ERROR, 0],
  [{ fault: 'reset', delivered: true }, constants.NGHTTP2_INTERNAL_ERROR, 1],
  [{ fault: 'refuse' }, constants.NGHTTP2_REFUSED_STREAM, 0],
])('%j ends the stream with no answer', async (rule, rstCode, accepted) => {
  const { push, notificationId } = await apnsSender(sandbox);
  await sandbox.script({ notificationId, ...rule });
  const answer = await push();
  expect([answer.status, answer.rstCode]).toEqual([undefined, rstCode]);
  expect(await sandbox.counts(notificationId)).toMatchObject({ attempts: 1, accepted });
});

test('a stalled push gets no answer before its connection is dropped', async () => {
  const { push, credential } = await apnsSender(sandbox);
  const rule = await sandbox.script({ credential, fault: 'stall' });
  const stalled = push();
  await until(rule.hits, (hits) => hits === 1);
  await sandbox.goAway(credential, { abrupt: true });
  expect((await stalled).status).toBeUndefined();
});

test("GOAWAY and stream limits reach only that credential's connections", async () => {
  const [mine, other] = [await apnsSender(sandbox), await apnsSender(sandbox)];
  await Promise.all([mine.push(), other.push()]);
  await sandbox.limitStreams(mine.credential, 3);
  await until(
    () => mine.session.remoteSettings.maxConcurrentStreams,
    (limit) => limit === 3,
  );
  await mine.push({ on: await sandbox.open() });
  expect(await sandbox.connections(mine.credential)).toMatchObject([{ streamLimit: 3 }, { streamLimit: 3 }]);

  const [, count] = await Promise.all([once(mine.session, 'goaway'), sandbox.goAway(mine.credential)]);
  expect(count).toBe(2);
  expect(await sandbox.connections(other.credential)).toMatchObject([{ streamLimit: 1000 }]);
});

test('a rule or query that names nobody is refused', async () => {
  await expect(sandbox.script({ status: 500 })).rejects.toThrow('Name at least one');
  await expect(sandbox.pushes({})).rejects.toThrow('Name at least one');
});

test('a POST, which a webhook could be, controls nothing', async () => {
  const { push, credential } = await apnsSender(sandbox);
  expect((await sandbox.post('/control/setRevoked', {}, { credential, revoked: true })).status).toBe(405);
  expect((await push()).status).toBe(200);
});

test('the certificate is for loopback and can sign no other', () => {
  const certificate = new X509Certificate(sandbox.cert);
  expect(certificate.ca).toBe(false);
  expect([
    certificate.checkHost('localhost'),
    certificate.checkIP('127.0.0.1'),
    certificate.checkIP('::1'),
  ]).toEqual(['localhost', '127.0.0.1', '::1']);
});
