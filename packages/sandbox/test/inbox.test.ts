import { createHmac, randomBytes, randomUUID } from 'node:crypto';
import got from 'got';
import { now, startTestSandbox } from './sandbox.ts';

let sandbox;
beforeAll(async () => (sandbox = await startTestSandbox()));
afterAll(() => sandbox.stop());

const newSecret = () => `whsec_${randomBytes(24).toString('base64')}`;
const hmac = (key, text, encoding = 'hex') => createHmac('sha256', key).update(text).digest(encoding);

const signers = {
  pushmesh: (secret, id, time, body) => ({
    'x-pm-entrega-id': id,
    'x-pm-assinatura': `sha256=${hmac(secret, body)}`,
    'x-pm-signature': `t=${time},v1=${hmac(secret, `${time}.${body}`)}`,
  }),
  mosaqo: (secret, id, time, body) => ({
    'x-mosaqo-delivery': id,
    'x-mosaqo-timestamp': String(time),
    'x-mosaqo-signature': `t=${time},v1=${hmac(secret, `${time}.${body}`)}`,
  }),
  standard: (secret, id, time, body) => ({
    'webhook-id': id,
    'webhook-timestamp': String(time),
    'webhook-signature': `v1,${hmac(Buffer.from(secret.slice(6), 'base64'), `${id}.${time}.${body}`, 'base64')}`,
  }),
};

async function deliver(
  inbox,
  format,
  secret,
  { id = randomUUID(), time = now(), event = {}, suffix = '' } = {},
) {
  const body = JSON.stringify(event);
  const { statusCode } = await got.post(inbox.url, {
    body: body + suffix,
    headers: signers[format](secret, id, time, body),
    https: { certificateAuthority: sandbox.cert },
    throwHttpErrors: false,
  });
  return statusCode;
}

test.each(Object.keys(signers))(
  '%s: refuses another secret, a changed body and an old time',
  async (format) => {
    const inbox = sandbox.inbox();
    const secret = newSecret();
    await inbox.setSecrets(newSecret(), secret);
    expect([
      await deliver(inbox, format, secret, { event: { text: 'olá' } }),
      await deliver(inbox, format, newSecret()),
      await deliver(inbox, format, secret, { suffix: ' ' }),
      await deliver(inbox, format, secret, { time: now() - 400 }),
    ]).toEqual([200, 401, 401, 401]);
    expect((await inbox.requests())[0]).toMatchObject({ format, verified: true, body: '{"text":"olá"}' });
    expect(await inbox.counts()).toMatchObject({ requests: 4, verified: 1, unverified: 3, events: 1 });
  },
);

test('counts accepted events by id and type, in batches too', async () => {
  const inbox = sandbox.inbox();
  const secret = newSecret();
  await inbox.setSecrets(secret);
  await inbox.script({ times: 1, status: 500 });
  await inbox.script({ times: 1, fault: 'reset', delivered: true });
  const confirmation = { id: 'a', event: { evento: 'delivery.received' } };
  expect(await deliver(inbox, 'pushmesh', secret, confirmation)).toBe(500);
  await expect(deliver(inbox, 'pushmesh', secret, confirmation)).rejects.toThrow('socket hang up');
  await deliver(inbox, 'pushmesh', secret, confirmation);
  await deliver(inbox, 'standard', secret, { event: ['b', 'c'].map((id) => ({ id, type: 'qr.published' })) });
  expect(await inbox.counts()).toMatchObject({
    events: 4,
    distinct: 3,
    repeated: 1,
    byType: { 'delivery.received': 1, 'qr.published': 2 },
  });
});
