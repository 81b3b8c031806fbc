import { largestChunk, providerFor, providersReaching } from '@pushmesh/providers';
import { createCredentialState, replaceCredential } from '@pushmesh/store/apps';
import { connectDatabase } from '@pushmesh/store/db';
import {
  addDevice,
  createApp,
  deliveryOf,
  onCleanup,
  send,
  sendAndSettle,
  settled,
  skipWait,
  sql,
  startStack,
  to,
  toEveryone,
  waitFor,
} from '../support/index.ts';

test.each([
  [0, 'AB12', 'apns'],
  [0, 'firebase:token', 'fcm'],
  [1, 'ab12', 'fcm'],
  [17, 'https://web.push.apple.com/a', 'webpush'],
  [11, 'ab12', undefined],
])('device type %i with the token %s has the provider %s', (deviceType, token, provider) => {
  expect(providerFor(deviceType, token)).toBe(provider);
});

test.each([
  [[0], ['apns', 'fcm']],
  [
    [1, 8],
    ['fcm', 'webpush'],
  ],
  [[11], []],
])('the device types %j are reached through %j', (deviceTypes, providers) => {
  expect(providersReaching(deviceTypes)).toEqual(providers);
});

test.each([
  ['fcm', 95, 10],
  ['fcm', 0, Infinity],
  ['apns', 95, Infinity],
])('a chunk for %s at an FCM quota of %i holds at most %d', (provider, fcmMaxPerSecond, size) => {
  expect(largestChunk({ id: 'app', fcmMaxPerSecond, credentialSummaries: {} }, provider)).toBe(size);
});

test('health and holds work for a credential whose row is made by its first push', async () => {
  const app = await createApp();
  const device = await addDevice(app);
  const rows = () => sql`
    SELECT failing_reason, held_until > now() AS held
    FROM credentials
    WHERE app_id = ${app.id} AND provider = 'apns'`;
  expect(await rows()).toEqual([]);

  const refusal = await app.sandbox.script({ appId: app.id, status: 403, reason: 'InvalidProviderToken' });
  const id = await send(app, to(device));
  await waitFor(async () => (await deliveryOf(app, id, device)).reason);
  expect(await rows()).toEqual([{ failing_reason: 'InvalidProviderToken', held: true }]);

  await refusal.clear();
  await skipWait(app, id);
  expect(await settled(app, id)).toMatchObject({ successful: 1 });
  expect(await rows()).toEqual([{ failing_reason: null, held: null }]);
});

test('a first push waits for a credential row that is being written, and reads that version', async () => {
  const app = await createApp({ sandbox: false });
  const key = { appId: app.id, provider: 'apns' };
  const db = connectDatabase(app.stack.databaseUrl, 2);
  onCleanup(() => db.$disconnect());
  const { state } = await db.$transaction(async (tx) => {
    await replaceCredential(tx, key, { sealed: null, summary: {} });
    const [{ pid }] = await tx.$queryRaw`SELECT pg_backend_pid() AS pid`;
    const state = createCredentialState(db, key);
    await waitFor(
      async () =>
        (await sql`SELECT pid FROM pg_stat_activity WHERE ${pid}::int = ANY (pg_blocking_pids(pid))`).length,
    );
    return { state };
  });
  expect(await state).toMatchObject({ version: 1 });
});

test('a dispatcher leaves the chunks of a provider that it does not know, and sends the rest', async () => {
  const stack = await startStack({ services: ['api', 'dispatcher', 'sandbox'] });
  const app = await stack.createApp();
  const [known, unknown] = [await addDevice(app), await addDevice(app)];
  await stack.sql`UPDATE devices SET provider = 'future' WHERE id = ${unknown.id}`;
  await stack.sql`INSERT INTO credentials (app_id, provider) VALUES (${app.id}, 'future')`;

  // The api cuts the first into chunks, and the dispatcher the others.
  const ids = [
    await send(app, to(known, unknown)),
    await send(app, toEveryone),
    await send(app, { ...toEveryone, throttle_rate_per_minute: 6000 }),
  ];
  for (const id of ids) await settled(app, id, ({ successful }) => successful === 1);
  // Any write to a row changes its xmin.
  const waiting = () => stack.sql`
    SELECT xmin::text, lease, finished_at FROM chunks WHERE provider = 'future' ORDER BY id`;
  const commits = async () =>
    (await stack.sql`SELECT xact_commit::int FROM pg_stat_database WHERE datname = current_database()`)[0]
      .xact_commit;
  const [chunksBefore, commitsBefore] = [await waiting(), await commits()];
  expect(chunksBefore).toMatchObject(ids.map(() => ({ lease: null, finished_at: null })));

  // Only the sweep finds a scheduled send, so the sweep has met those chunks several times when this ends.
  const soon = new Date(Date.now() + 2000).toISOString();
  expect(await sendAndSettle(app, { ...to(known), send_after: soon })).toMatchObject({ successful: 1 });
  expect(await waiting()).toEqual(chunksBefore);
  // A loop that asked for them without a pause would commit thousands of times.
  expect((await commits()) - commitsBefore).toBeLessThan(1000);
  expect(stack.logs('dispatcher')).not.toMatch(/"level":(40|50|"warn"|"error")/);

  const { credentials } = (await app.platform.get(`/apps/${app.id}`)).body;
  expect(credentials.map(({ provider }) => provider)).not.toContain('future');
  expect((await app.put(`/players/${unknown.id}`, { language: 'pt' })).status).toBe(200);
});
