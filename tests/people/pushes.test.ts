import { expect, test } from '@jest/globals';
import { addDevice, addDevices, createApp, sendAndSettle, toEveryone } from '../support/index.ts';
import { tagUser, userPath } from './support.ts';

const contents = { en: 'Hello' };
const pushesOfUser = async (app, ...alias) =>
  (await app.get(`${userPath(app, ...alias)}/notifications`)).body.notifications;

test("a user's push is one row, with what became of it on each of their devices", async () => {
  const app = await createApp();
  const phone = await addDevice(app, {}, { external_user_id: 'ana', device_model: 'Phone' });
  await sendAndSettle(app, { ...toEveryone, contents, name: 'First' });
  const tablet = await addDevice(app, { behaviour: 'dead' }, { external_user_id: 'ana' });
  await sendAndSettle(app, { include_external_user_ids: ['ana'], contents, name: 'Second' });
  await app.patch(`${userPath(app, 'ana')}/identity`, { identity: { crm: 'a/7' } });

  const pushes = await pushesOfUser(app, 'a/7', 'crm');
  const outcomes = ({ deliveries }) =>
    Object.fromEntries(deliveries.map((row) => [row.player_id, row.status]));
  expect(pushes.map((push) => [push.name, outcomes(push)])).toEqual([
    ['Second', { [phone.id]: 'successful', [tablet.id]: 'failed' }],
    ['First', { [phone.id]: 'successful' }],
  ]);
  expect(pushes[1]).toMatchObject({ text: 'Hello', deliveries: [{ device_model: 'Phone' }] });

  await tagUser(app, 'bia', {});
  expect(await pushesOfUser(app, 'bia')).toEqual([]);
  expect((await app.get(`${userPath(app, 'nobody')}/notifications`)).status).toBe(404);
});

test('a user is credited with no push from before the device was theirs', async () => {
  const app = await createApp();
  const { id } = await addDevice(app);
  const send = (name, fields = {}) => sendAndSettle(app, { ...toEveryone, contents, name, ...fields });
  const logIn = (user) => app.put(`/players/${id}`, { external_user_id: user });
  const namesOf = async (user) => (await pushesOfUser(app, user)).map(({ name }) => name);

  await send('Anonymous');
  await logIn('ana');
  const forAna = await send('For Ana');
  await logIn('ana');
  expect(await namesOf('ana')).toEqual(['For Ana']);

  await logIn('bia');
  await send('For Bia');
  expect([await namesOf('ana'), await namesOf('bia')]).toEqual([[], ['For Bia']]);
  expect((await app.get(`/notifications/${forAna.id}/players/${id}`)).body.predates_user).toBe(true);
});

test('only the ten most recently active devices are searched', async () => {
  const app = await createApp();
  const [idle] = await addDevices(app, 11, {}, () => ({ external_user_id: 'ana' }));
  await app.sql`UPDATE devices SET last_active_at = now() - interval '1 day' WHERE id = ${idle.id}::uuid`;
  await sendAndSettle(app, { ...toEveryone, contents });

  const [{ deliveries }] = await pushesOfUser(app, 'ana');
  expect(deliveries).toHaveLength(10);
  expect(deliveries.map(({ player_id }) => player_id)).not.toContain(idle.id);
});
