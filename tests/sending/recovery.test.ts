import {
  addDevice,
  addDevices,
  connectSql,
  send,
  sendAndSettle,
  settled,
  startStack,
  to,
  toEveryone,
  waitFor,
} from '../support/index.ts';

let stack, app, device;
beforeAll(async () => {
  stack = await startStack({ services: ['api', 'dispatcher', 'sandbox'], replicas: { api: 2 } });
  app = await stack.createApp();
  [device] = await addDevices(app, 4200);
  await sendAndSettle(app, to(device));
});

/** Starts a campaign whose answers, after the first 500, do not come until `release`. */
async function startStuckCampaign() {
  const held = await app.sandbox.script({ appId: app.id, after: 500, hold: true });
  const id = await send(app, toEveryone);
  await waitFor(async () => (await held.hits()) > 100);
  return { id, release: () => held.clear() };
}

const lapseLeases = () => stack.sql`UPDATE chunks SET lease_expires_at = now() WHERE state = 'leased'`;

async function expectBalanced(id) {
  expect(await settled(app, id)).toMatchObject({ recipients: 4200, successful: 4200 });
  expect(await stack.sql`SELECT 1 FROM events WHERE notification_id = ${id}`).toHaveLength(1);
  const counts = await app.sandbox.counts(id);
  expect(counts.distinct).toBe(4200);
  return counts;
}

test("a device's recent pushes show one that still waits for its first try", async () => {
  await stack.service('dispatcher').stop();
  const id = await send(app, to(device));
  const { notifications } = (await app.get(`/players/${device.id}/notifications`)).body;
  await stack.service('dispatcher').start();
  expect(notifications[0]).toMatchObject({ notification_id: id, status: 'pending' });
  await settled(app, id);
});

test('SIGTERM finishes what is in flight and repeats nothing', async () => {
  const { id, release } = await startStuckCampaign();
  const stopped = stack.service('dispatcher').stop();
  await release();
  await stopped;
  expect(await stack.sql`SELECT 1 FROM chunks WHERE lease IS NOT NULL`).toEqual([]);
  await stack.service('dispatcher').start();
  expect((await expectBalanced(id)).repeated).toBe(0);
});

test('a killed dispatcher loses nothing, and repeats no more than its window', async () => {
  const { id, release } = await startStuckCampaign();
  await stack.service('dispatcher').kill();
  await release();
  await lapseLeases();
  await stack.service('dispatcher').start();
  expect((await expectBalanced(id)).repeated).toBeLessThanOrEqual(3500);
});

test('a worker that lost its lease cannot count', async () => {
  const held = await app.sandbox.script({ appId: app.id, times: 1, hold: true });
  const id = await send(app, to(device));
  await waitFor(() => held.hits());
  await stack.sql`UPDATE chunks SET lease = gen_random_uuid(), lease_expires_at = now() + interval '1 hour' WHERE notification_id = ${id}`;
  await held.clear();
  await stack.service('dispatcher').restart();
  expect((await app.get(`/notifications/${id}`)).body).toMatchObject({ successful: 0, remaining: 1 });
  await lapseLeases();
  expect(await settled(app, id)).toMatchObject({ recipients: 1, successful: 1 });
});

test('cut database connections repeat nothing', async () => {
  const { id, release } = await startStuckCampaign();
  await stack.sql`
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`;
  await release();
  await waitFor(() => stack.sql`SELECT 1`);
  expect((await expectBalanced(id)).repeated).toBe(0);
});

test('the same key on two replicas at once sends once', async () => {
  for (let round = 0; round < 5; round++) {
    const body = { ...to(device), contents: { en: 'Hi' }, idempotency_key: `round ${round}` };
    const answers = await Promise.all(
      ['api', 'api-2'].map((name) => app.post(`${stack.urls[name]}/api/v1/notifications`, body)),
    );
    expect(answers[0].text).toBe(answers[1].text);
    expect(answers.filter(({ headers }) => headers['x-idempotent-replay'])).toHaveLength(1);
  }
});

test('with Redis down, and back empty, sends are accepted and go out', async () => {
  await stack.service('redis').kill();
  const newcomer = await addDevice(app);
  expect(await sendAndSettle(app, to(newcomer))).toMatchObject({ successful: 1 });
  await stack.service('redis').start();
  expect(await sendAndSettle(app, to(newcomer))).toMatchObject({ successful: 1 });
});

test('with Postgres away the api answers 503, and recovers by itself', async () => {
  const database = new URL(stack.databaseUrl).pathname.slice(1);
  const admin = connectSql(new URL('/postgres', stack.databaseUrl).href);
  await admin(`ALTER DATABASE "${database}" ALLOW_CONNECTIONS false`);
  await admin`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = ${database}`;
  for (const answer of [
    await app.post('/notifications', { ...to(device), contents: { en: 'Hi' } }),
    await app.get('/notifications'),
    await app.get(`${stack.apiUrl}/readyz`),
  ]) {
    expect(answer).toMatchObject({ status: 503, headers: { 'retry-after': '2' } });
  }
  await admin(`ALTER DATABASE "${database}" ALLOW_CONNECTIONS true`);
  expect(await sendAndSettle(app, to(device))).toMatchObject({ successful: 1 });
});
