import { userPath } from '../people/support.ts';
import {
  addDevice,
  addDevices,
  createApp,
  deliveryOf,
  send,
  sendAndSettle,
  settled,
  sql,
  to,
  toEveryone,
  waitFor,
} from '../support/index.ts';

const cappedApp = () => createApp({ frequency_cap: { count: 1, seconds: 3600 } });
const ana = { external_user_id: 'ana' };
const marketing = { priority: 'marketing' };

test('the frequency cap limits marketing, also when sent with priority 10, and nothing else', async () => {
  const app = await createApp({ frequency_cap: { count: 2, seconds: 3600 } });
  const device = await addDevice(app);
  const atOnce = await Promise.all([1, 2, 3, 4].map(() => sendAndSettle(app, toEveryone)));
  expect(atOnce.map(({ successful }) => successful).sort((a, b) => a - b)).toEqual([0, 0, 1, 1]);

  const capped = await sendAndSettle(app, { ...toEveryone, priority: 10 });
  expect(capped).toMatchObject({ recipients: 0, skipped: 1 });
  expect(await deliveryOf(app, capped.id, device)).toMatchObject({ status: 'skipped', reason: 'capped' });
  for (const fields of [
    to(device),
    { ...toEveryone, priority: 'transactional' },
    { ...toEveryone, enable_frequency_cap: false },
  ]) {
    expect((await sendAndSettle(app, fields)).successful).toBe(1);
  }

  await sql`
    UPDATE device_frequency_counts
    SET pushes = (SELECT jsonb_agg(push || jsonb_build_object('at', push['at']::numeric - 3601)) FROM jsonb_array_elements(pushes) push)
    WHERE device_seq = (SELECT seq FROM devices WHERE id = ${device.id})`;
  expect((await sendAndSettle(app, toEveryone)).successful).toBe(1);
});

test("a notification counts once for a user, and then for all of the user's devices", async () => {
  const app = await cappedApp();
  await addDevices(app, 2, {}, ana);
  await addDevice(app, { platform: 'android' }, ana);
  expect(await sendAndSettle(app, toEveryone)).toMatchObject({ successful: 3 });

  const newPhone = await addDevice(app, {}, ana);
  const loner = await addDevice(app);
  const dryRun = async (fields) =>
    (await app.post('/notifications', { contents: { en: 'Hi' }, dry_run: true, ...fields })).body.recipients;
  expect(await dryRun(toEveryone)).toBe(1);
  expect(await dryRun({ ...to(newPhone, loner), ...marketing })).toBe(1);
  expect(await dryRun(to(newPhone, loner))).toBe(2);
  expect(await dryRun({ ...toEveryone, send_after: '2099-01-01' })).toBe(5);
  expect(await sendAndSettle(app, toEveryone)).toMatchObject({
    successful: 1,
    reasons: [{ reason: 'capped', count: 4 }],
  });

  const { onesignal_id: userId } = (await app.get(userPath(app, 'ana'))).body.identity;
  const counts = () => sql`SELECT FROM user_frequency_counts WHERE user_id = ${userId}`;
  expect(await counts()).toHaveLength(1);
  await app.delete(userPath(app, 'ana'));
  expect(await counts()).toHaveLength(0);
});

test('of campaigns that run at once, each user gets exactly one, on all their devices', async () => {
  const app = await cappedApp();
  for (const platform of ['ios', 'android'])
    await addDevices(app, 30, { platform }, (index) => ({ external_user_id: `user-${index}` }));
  const campaigns = await Promise.all([1, 2, 3].map(() => sendAndSettle(app, toEveryone)));
  const users = new Map(
    (await app.get('/players')).body.players.map((player) => [player.id, player.external_user_id]),
  );
  const got = [];
  for (const { id } of campaigns) {
    for (const { playerId } of await app.sandbox.pushes({ notificationId: id }))
      got.push([users.get(playerId), id].join(' '));
  }
  expect([got.length, new Set(got).size, new Set(got.map((line) => line.split(' ')[0])).size]).toEqual([
    60, 30, 30,
  ]);
});

test.each([
  ['a user', ana],
  ['a device with no user', {}],
])('only a push that a provider accepted counts, for %s', async (_, fields) => {
  const app = await cappedApp();
  const device = await addDevice(app, {}, fields);
  expect(await sendAndSettle(app, { ...toEveryone, contents: { en: '{{ missing }}' } })).toMatchObject({
    reasons: [{ reason: 'template_error' }],
  });

  await app.sandbox.script({ appId: app.id, status: 400, reason: 'BadCollapseId', times: 1 });
  expect(await sendAndSettle(app, toEveryone)).toMatchObject({ errored: 1 });

  await app.sandbox.script({ appId: app.id, status: 429, headers: { 'retry-after': '600' }, times: 1 });
  const retrying = await send(app, toEveryone);
  await waitFor(async () => (await deliveryOf(app, retrying, device)).attempts.length > 0);
  await app.delete(`/notifications/${retrying}`);

  expect(await sendAndSettle(app, toEveryone)).toMatchObject({ successful: 1 });
  expect(await sendAndSettle(app, toEveryone)).toMatchObject({ skipped: 1 });
});

test("a push counts if any of the user's devices got it", async () => {
  const app = await cappedApp();
  const [, broken] = await addDevices(app, 2, {}, ana);
  await app.sandbox.script({ token: broken.identifier, status: 400, reason: 'BadCollapseId', times: 1 });
  expect(await sendAndSettle(app, toEveryone)).toMatchObject({ successful: 1, errored: 1 });
  expect(await sendAndSettle(app, toEveryone)).toMatchObject({ skipped: 2 });
});

test.each([
  ['goes if that one fails', { status: 400, reason: 'BadCollapseId' }, { successful: 1 }],
  ['is capped if that one is accepted', {}, { skipped: 1 }],
])('a push waits for one that is in flight, and %s', async (_, answer, counters) => {
  const app = await cappedApp();
  const device = await addDevice(app, {}, ana);
  const unanswered = await app.sandbox.script({ appId: app.id, hold: true, times: 1, ...answer });
  await send(app, toEveryone);
  await waitFor(() => unanswered.hits());

  const id = await send(app, toEveryone);
  await waitFor(async () => (await deliveryOf(app, id, device)).reason === 'cap_pending');
  await unanswered.clear();
  expect(await settled(app, id)).toMatchObject(counters);
});
