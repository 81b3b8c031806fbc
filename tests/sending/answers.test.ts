import {
  addDevice,
  addDevices,
  createApp,
  deliveryOf,
  send,
  sendAndSettle,
  settled,
  sharedStack,
  skipWait,
  sql,
  to,
  toEveryone,
  waitFor,
} from '../support/index.ts';

const playerOf = async (app, { id }) => (await app.get(`/players/${id}`)).body;
const reachable = async (app) => (await app.platform.get(`/apps/${app.id}`)).body.messageable_players;
const failureOf = async (app, provider) =>
  (await app.platform.get(`/apps/${app.id}`)).body.credentials.find((each) => each.provider === provider)
    .failing_reason;
const alertsOf = (app) =>
  sql`SELECT data FROM events WHERE app_id = ${app.id} AND type = 'credential.failing'`;
const retrying = (app, id, device) =>
  waitFor(async () => {
    const delivery = await deliveryOf(app, id, device);
    return delivery.status === 'pending' && delivery.reason && delivery;
  });

async function createRealApp() {
  const { sandbox } = await sharedStack();
  const [apns, fcm] = [await sandbox.issueApns(), await sandbox.issueFcm()];
  return {
    app: await createApp({ sandbox: false, fcm_max_per_second: 0, ...apns.fields, ...fcm.fields }),
    apns,
    fcm,
  };
}

test('only a clear answer costs a token', async () => {
  const app = await createApp();
  const rows = [
    ['ios', 410, 'Unregistered', 'failed'],
    ['ios', 410, 'ExpiredToken', 'failed'],
    ['ios', 400, 'BadDeviceToken', 'failed'],
    ['ios', 400, 'DeviceTokenNotForTopic', 'errored'],
    ['ios', 404, 'BadPath', 'errored'],
    ['ios', 413, 'PayloadTooLarge', 'errored'],
    ['ios', 410, 'SomethingNew', 'errored'],
    ['android', 404, 'UNREGISTERED', 'failed'],
    ['android', 403, 'SENDER_ID_MISMATCH', 'errored'],
    ['android', 401, 'THIRD_PARTY_AUTH_ERROR', 'errored'],
  ];
  // The success proves the credential, so that BadDeviceToken is the token's own fault.
  await sendAndSettle(app, to(await addDevice(app)));
  const devices = [];
  for (const [platform, status, reason] of rows) {
    devices.push(await addDevice(app, { platform }));
    await app.sandbox.script({ token: devices.at(-1).identifier, status, reason });
  }
  const done = await sendAndSettle(app, to(...devices));

  expect(done).toMatchObject({ recipients: 10, failed: 4, errored: 6 });
  for (const [index, [, , reason, status]] of rows.entries()) {
    expect(await deliveryOf(app, done.id, devices[index])).toMatchObject({
      status,
      reason,
      attempts: [{ status, reason }],
    });
    expect((await playerOf(app, devices[index])).dead_token?.reason).toBe(
      status === 'failed' ? reason : undefined,
    );
    expect(done.reasons).toContainEqual({ status, reason, count: 1 });
  }
  expect(await alertsOf(app)).toEqual([{ data: { provider: 'fcm', reason: 'THIRD_PARTY_AUTH_ERROR' } }]);
});

test('a suspect token stays while the credential has never worked', async () => {
  const app = await createApp();
  const device = await addDevice(app);
  await app.sandbox.script({ appId: app.id, status: 400, reason: 'BadDeviceToken' });
  expect(await sendAndSettle(app, to(device))).toMatchObject({ errored: 1, failed: 0 });
  expect(await reachable(app)).toBe(1);
});

test('a device that registered after Apple saw it die keeps its token', async () => {
  const app = await createApp();
  const device = await addDevice(app);
  await app.sandbox.script({
    appId: app.id,
    status: 410,
    body: { reason: 'Unregistered', timestamp: Date.now() - 60_000 },
  });
  await sendAndSettle(app, to(device));
  expect(await reachable(app)).toBe(1);
});

test('the APNs host that took a token is remembered', async () => {
  const { app } = await createRealApp();
  const device = await addDevice(app, { apnsEnvironment: 'sandbox' });
  const first = await sendAndSettle(app, to(device));
  const second = await sendAndSettle(app, to(device));
  expect([first.successful, second.successful]).toEqual([1, 1]);
  expect(await app.sandbox.pushes({ notificationId: second.id })).toMatchObject([
    { host: 'localhost', accepted: true },
  ]);
});

test('a retry is only for the device that needs it, no sooner than the provider asks', async () => {
  const app = await createApp();
  const [busy, fine] = await addDevices(app, 2, { platform: 'android' });
  await app.sandbox.script({
    token: busy.identifier,
    times: 1,
    status: 429,
    reason: 'QUOTA_EXCEEDED',
    headers: { 'retry-after': '600' },
  });
  const id = await send(app, to(busy, fine));

  const waiting = await retrying(app, id, busy);
  expect(Date.parse(waiting.next_attempt_at) - Date.parse(waiting.attempts[0].at)).toBeGreaterThanOrEqual(
    600_000,
  );
  await skipWait(app, id);
  expect(await settled(app, id)).toMatchObject({ recipients: 2, successful: 2 });
  expect(await app.sandbox.counts(id)).toMatchObject({ attempts: 3, repeated: 0 });
  expect((await deliveryOf(app, id, busy)).attempts).toMatchObject([
    { status: 'retry', reason: 'QUOTA_EXCEEDED' },
    { status: 'successful' },
  ]);
});

test('opt-out, user and device are read again before a retry', async () => {
  const app = await createApp();
  const devices = await addDevices(app, 4, { platform: 'android' }, { external_user_id: 'ana' });
  const outage = await app.sandbox.script({
    appId: app.id,
    status: 503,
    reason: 'UNAVAILABLE',
    headers: { 'retry-after': '600' },
  });
  const id = await send(app, { include_external_user_ids: ['ana'] });
  for (const device of devices) await retrying(app, id, device);

  await app.put(`/players/${devices[0].id}`, { notification_types: -2 });
  await app.put(`/players/${devices[1].id}`, { external_user_id: 'bia' });
  await app.delete(`/players/${devices[2].id}`);
  const [{ identifier }] = app.sandbox.devices(1, { appId: app.id, behaviour: 'silent' });
  await app.put(`/players/${devices[3].id}`, { identifier, device_type: 0 });
  await outage.clear();
  await skipWait(app, id);

  const done = await settled(app, id);
  expect(done).toMatchObject({ recipients: 1, successful: 1, skipped: 3 });
  expect(done.reasons.map(({ reason }) => reason).sort()).toEqual(['deleted', 'opted_out', 'user_changed']);
  expect((await app.sandbox.pushes({ notificationId: id })).filter((push) => push.accepted)).toMatchObject([
    { provider: 'apns', token: identifier },
  ]);
});

test('retries end with the time to live, and a ttl of 0 is one attempt', async () => {
  const app = await createApp();
  const device = await addDevice(app, { platform: 'android' });
  await app.sandbox.script({ appId: app.id, status: 503, reason: 'UNAVAILABLE' });
  const [brief, once] = await Promise.all([1, 0].map((ttl) => sendAndSettle(app, { ...to(device), ttl })));
  expect(brief.reasons).toEqual([{ status: 'errored', reason: 'expired', count: 1 }]);
  expect(once.reasons).toEqual([{ status: 'errored', reason: 'UNAVAILABLE', count: 1 }]);
  expect(await app.sandbox.counts(once.id)).toMatchObject({ attempts: 1 });
});

test("one slow device does not hold its chunk's outcomes", async () => {
  const app = await createApp();
  const [slow, ...others] = await addDevices(app, 20, { platform: 'android' });
  const held = await app.sandbox.script({ token: slow.identifier, hold: true });
  const id = await send(app, to(slow, ...others));
  expect(await settled(app, id, (n) => n.successful === 19)).toMatchObject({
    remaining: 1,
    completed_at: null,
  });
  await held.clear();
  expect(await settled(app, id)).toMatchObject({ successful: 20 });
  expect((await deliveryOf(app, id, slow)).attempts).toMatchObject([{ status: 'successful' }]);
});

test('an app with no credential gets errors, never a pretended success', async () => {
  const app = await createApp({ sandbox: false });
  const done = await sendAndSettle(
    app,
    to(await addDevice(app), await addDevice(app, { platform: 'android' })),
  );
  expect(done).toMatchObject({
    errored: 2,
    reasons: [{ status: 'errored', reason: 'no_credential', count: 2 }],
  });
  expect(await app.sandbox.pushes({ appId: app.id })).toEqual([]);
});

test('a refused credential holds its sends and no others, and replacing it resumes them', async () => {
  const { app, apns } = await createRealApp();
  const [iphone] = await addDevices(app, 30);
  await addDevices(app, 5, { platform: 'android' });
  await app.sandbox.revoke(apns.credential);
  const id = await send(app, toEveryone);

  expect(await retrying(app, id, iphone)).toMatchObject({ reason: 'InvalidProviderToken' });
  expect(await settled(app, id, (n) => n.successful === 5)).toMatchObject({ remaining: 30, errored: 0 });
  await sql`UPDATE credentials SET held_until = now() + interval '1 hour' WHERE app_id = ${app.id} AND provider = 'apns'`;
  const later = await send(app, to(iphone));
  expect(await retrying(app, later, iphone)).toMatchObject({ attempts: [] });
  expect(await sendAndSettle(app, { ...to(iphone), ttl: 1 })).toMatchObject({
    errored: 1,
    reasons: [{ reason: 'expired' }],
  });
  expect([await failureOf(app, 'apns'), await reachable(app)]).toEqual(['InvalidProviderToken', 35]);

  await app.platform.put(`/apps/${app.id}`, (await app.sandbox.issueApns()).fields);
  expect([(await settled(app, id)).successful, (await settled(app, later)).successful]).toEqual([35, 1]);
  expect([await failureOf(app, 'apns'), await alertsOf(app)]).toEqual([
    null,
    [{ data: { provider: 'apns', reason: 'InvalidProviderToken' } }],
  ]);
});

test('a credential that is mended at the provider resumes by itself', async () => {
  const { app, fcm } = await createRealApp();
  const device = await addDevice(app, { platform: 'android' });
  await app.sandbox.revoke(fcm.credential);
  const id = await send(app, to(device));
  await retrying(app, id, device);
  await app.sandbox.restore(fcm.credential);
  await waitFor(
    async () => {
      await sql`UPDATE credentials SET held_until = now() WHERE app_id = ${app.id} AND held_until > now()`;
      await sql`UPDATE chunks SET due_at = now() WHERE notification_id = ${id} AND state IN ('queued', 'held')`;
      return (await app.get(`/notifications/${id}`)).body.successful === 1;
    },
    { intervalMs: 500 },
  );
  expect(await failureOf(app, 'fcm')).toBeNull();
});

test("another project's key holds only that notification, and costs no token", async () => {
  const { app, fcm } = await createRealApp();
  const [device] = await addDevices(app, 120, { platform: 'android' });
  await app.sandbox.script({ credential: fcm.credential, status: 403, reason: 'SENDER_ID_MISMATCH' });
  const id = await send(app, toEveryone);
  await retrying(app, id, device);
  expect(await sql`SELECT held_until FROM credentials WHERE app_id = ${app.id} AND provider = 'fcm'`).toEqual(
    [{ held_until: null }],
  );
  expect([await failureOf(app, 'fcm'), await reachable(app)]).toEqual(['SENDER_ID_MISMATCH', 120]);

  await app.platform.put(`/apps/${app.id}`, (await app.sandbox.issueFcm()).fields);
  expect(await settled(app, id)).toMatchObject({ successful: 120 });
});

test('a stalled campaign delays neither a transactional push nor another app', async () => {
  const [app, other] = [await createApp(), await createApp()];
  const [device] = await addDevices(app, 4500);
  await sendAndSettle(app, to(device));
  const campaign = (
    await app.post('/notifications', {
      ...toEveryone,
      contents: { en: 'Sale' },
      priority: 10,
      send_after: '2099-01-01',
    })
  ).body.id;
  const held = await app.sandbox.script({ notificationId: campaign, hold: true });
  await sql`UPDATE notifications SET send_after = now() WHERE id = ${campaign}`;
  await waitFor(async () => (await held.hits()) >= 1000);

  await addDevices(other, 600);
  const done = await Promise.all([
    sendAndSettle(app, to(device)),
    sendAndSettle(other, { ...toEveryone, priority: 10 }),
  ]);
  expect(done.map(({ successful }) => successful)).toEqual([1, 600]);
  expect((await app.get(`/notifications/${campaign}`)).body.successful).toBe(0);
  await held.clear();
  expect(await settled(app, campaign)).toMatchObject({ successful: 4500 });
});
