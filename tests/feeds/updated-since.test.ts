import { createClient } from '../../packages/client/src/index.ts';
import { addDevice, addDevices, createApp, send, sendAndSettle, settled, to } from '../support/index.ts';
import { confirm, pushTo } from './support.ts';

const idsOf = (rows) => rows.map(({ id }) => id);
const aMinuteAgo = () => new Date(Date.now() - 60_000);
const changed = async (app, list, since = aMinuteAgo().toISOString()) =>
  (await app.get(`/${list}`, { query: { updatedSince: since } })).body[list];
const age = (app, table) =>
  app.sql(`UPDATE ${table} SET updated_at = updated_at - interval '1 hour' WHERE app_id = $1`, [app.id]);

test('a device is listed again after an update, an opt-out or a dead token, in the order of change', async () => {
  const app = await createApp();
  const [tagged, leaving] = await addDevices(app, 3);
  const dead = await addDevice(app, { behaviour: 'dead' });
  await age(app, 'devices');
  expect(await changed(app, 'players')).toEqual([]);

  await app.put(`/players/${leaving.id}`, { notification_types: -2 });
  await sendAndSettle(app, to(dead));
  await app.put(`/players/${tagged.id}`, { tags: { plan: 'pro' } });
  const players = await changed(app, 'players');
  expect(idsOf(players)).toEqual(idsOf([leaving, dead, tagged]));
  expect(idsOf(await changed(app, 'players', players[1].updated_at))).toEqual(idsOf([dead, tagged]));
});

test('a notification is listed again after a receipt or a cancel', async () => {
  const app = await createApp();
  const [receipt] = await pushTo(app, 1);
  await pushTo(app, 1);
  const scheduled = await send(app, {
    ...to({ id: receipt.player_id }),
    send_after: Date.now() / 1000 + 3600,
  });
  await age(app, 'notifications');
  expect(await changed(app, 'notifications')).toEqual([]);

  await app.delete(`/notifications/${scheduled}`);
  await settled(app, scheduled);
  await confirm(app.keyless, receipt);
  const expected = [
    { id: scheduled, canceled: true },
    { id: receipt.notification_id, received: 1 },
  ];
  expect(await changed(app, 'notifications')).toMatchObject(expected);
  const client = createClient({ url: app.stack.apiUrl, key: app.key });
  expect(await Array.fromAsync(client.changedNotifications(aMinuteAgo()))).toMatchObject(expected);
});

test("the client's walk misses no device of one instant while those already read change", async () => {
  const app = await createApp();
  const devices = await addDevices(app, 700);
  const client = createClient({ url: app.stack.apiUrl, key: app.key });
  expect(idsOf(await Array.fromAsync(client.changedPlayers(aMinuteAgo()))).sort()).toEqual(
    idsOf(devices).sort(),
  );

  const latest = new Map();
  for await (const player of client.changedPlayers(aMinuteAgo())) {
    if (latest.size === 10 && !latest.has(player.id))
      await app.put(`/players/${player.id}`, { language: 'de' });
    latest.set(player.id, player);
  }
  expect(latest.size).toBe(700);
  expect([...latest.values()].filter(({ language }) => language === 'de')).toHaveLength(1);
});
