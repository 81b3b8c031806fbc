import {
  addDevices,
  createApp,
  deliveryOf,
  send,
  sendAndSettle,
  settled,
  to,
  toEveryone,
} from '../support/index.ts';

test('a campaign reaches every device once, on every provider, and the books balance', async () => {
  const app = await createApp({ fcm_max_per_second: 0 });
  const [silent] = await addDevices(app, 1100);
  await addDevices(app, 600, { platform: 'android' });
  await addDevices(app, 20, { behaviour: 'receives' });
  await addDevices(app, 5, { platform: 'web', behaviour: 'receives' });
  const [clicker] = await addDevices(app, 10, { platform: 'android', behaviour: 'clicks' });
  const [dead] = await addDevices(app, 7, { behaviour: 'dead' });
  await addDevices(app, 3, { platform: 'android', behaviour: 'dead' });
  const [optedOut] = await addDevices(app, 4, {}, { notification_types: 0 });

  const id = await send(app, toEveryone);
  const done = await settled(app, id, (n) => n.completed_at && n.received === 35 && n.converted === 10);

  expect(done).toMatchObject({
    recipients: 1745,
    successful: 1735,
    failed: 10,
    errored: 0,
    skipped: 0,
    remaining: 0,
  });
  expect(done.platform_delivery_stats).toEqual({
    ios: { successful: 1120, failed: 7, errored: 0, received: 20, converted: 0 },
    android: { successful: 610, failed: 3, errored: 0, received: 10, converted: 10 },
    chrome_web_push: { successful: 5, failed: 0, errored: 0, received: 5, converted: 0 },
  });
  expect(await app.sandbox.counts(id)).toMatchObject({ attempts: 1745, distinct: 1735, repeated: 0 });
  const totals = { recipients: 1745, successful: 1735, failed: 10, errored: 0, received: 35, clicked: 10 };
  expect((await app.get('/notifications/stats')).body).toMatchObject({
    totals,
    notifications: [{ id, ...totals }],
  });
  expect(
    await app.stack
      .sql`SELECT 1 FROM events WHERE app_id = ${app.id}::uuid AND type = 'notification.completed'`,
  ).toHaveLength(1);

  expect(await deliveryOf(app, id, silent)).toMatchObject({ status: 'successful', received_at: null });
  expect(await deliveryOf(app, id, clicker)).toMatchObject({
    received_at: expect.any(String),
    clicked_at: expect.any(String),
  });
  expect(await deliveryOf(app, id, dead)).toMatchObject({ status: 'failed', reason: 'Unregistered' });
  expect(await deliveryOf(app, id, optedOut)).toMatchObject({
    status: 'skipped',
    reason: 'opted_out',
    attempts: [],
  });

  const second = await sendAndSettle(app, to(silent, dead));
  expect(second).toMatchObject({ recipients: 1, successful: 1 });
  expect(await deliveryOf(app, second.id, dead)).toMatchObject({ status: 'skipped', reason: 'dead_token' });
  expect(await deliveryOf(app, second.id, clicker)).toMatchObject({
    status: 'skipped',
    reason: 'not_in_audience',
  });
  const missed = (await app.get(`/players/${dead.id}/notifications`)).body.notifications;
  expect(missed.map((push) => push.reason)).toEqual(['dead_token', 'Unregistered']);
  const recent = (await app.get(`/players/${silent.id}/notifications`)).body.notifications;
  expect(recent.map((push) => push.notification_id)).toEqual([second.id, id]);
});
