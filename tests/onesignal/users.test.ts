import {
  addDevice,
  addDevices,
  connectSql,
  createApp,
  send,
  sendAndSettle,
  settled,
  to,
  waitFor,
} from '../support/index.ts';
import { userPath } from '../people/support.ts';
import { devicesOf, newToken, playerOf } from './support.ts';

const ios = (fields = {}) => ({ type: 'iOSPush', token: newToken(), ...fields });
const numbered = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, 'v']));

/** The tables in which any row holds this text. */
async function tablesNaming(app, text) {
  const rows = await app.sql`
    SELECT table_name FROM information_schema.tables WHERE table_schema = 'public'
      AND query_to_xml(format('SELECT 1 FROM %I t WHERE strpos(t::text, %L) > 0 LIMIT 1', table_name, ${text}::text), true, true, '')::text <> ''
    ORDER BY table_name`;
  return rows.map((row) => row.table_name);
}

test("erasure leaves nothing that names the user or their devices, and spares everyone else's", async () => {
  const [app, other] = await Promise.all([createApp(), createApp()]);
  const [user, gone] = [`ana/${newToken()}`, `gone-${newToken()}`];
  const [phone, tablet] = await addDevices(app, 2, { behaviour: 'clicks' }, { external_user_id: user });
  const bea = await addDevice(app, { behaviour: 'clicks' }, { external_user_id: 'bea' });
  await settled(app, await send(app, to(phone, tablet, bea)), ({ converted }) => converted === 3);
  await app.put(`/players/${tablet.id}`, { notification_types: 0 });

  const tomorrow = { send_after: new Date(Date.now() + 86_400_000).toISOString() };
  const byUser = {
    contents: { en: 'Hi' },
    include_external_user_ids: [user, gone, 'bea', 'nobody'],
    idempotency_key: 'a',
    ...tomorrow,
  };
  const scheduled = [
    await send(app, byUser),
    await send(app, { ...to(phone, tablet, bea), idempotency_key: 'b', ...tomorrow }),
  ];
  const rule = await app.sandbox.script({ token: bea.identifier, status: 503, reason: 'ServiceUnavailable' });
  const retrying = await send(app, { include_external_user_ids: [gone, 'bea'] });
  expect(await tablesNaming(app, tablet.id)).toEqual(
    expect.arrayContaining(['devices', 'events', 'idempotency_keys', 'notifications']),
  );
  expect(await tablesNaming(app, gone)).toEqual(['idempotency_keys', 'notifications']);

  expect((await other.delete(userPath(other, user))).status).toBe(404);
  for (const id of [user, gone])
    expect((await app.delete(userPath(app, id))).body).toEqual({ success: true });

  for (const trace of [user, gone, phone.id, tablet.id, phone.identifier])
    expect(await tablesNaming(app, trace)).toEqual([]);
  expect(await tablesNaming(app, bea.id)).toContain('events');
  expect((await app.delete(userPath(app, user))).status).toBe(404);
  expect((await app.post('/notifications', byUser)).body).toMatchObject({
    id: scheduled[0],
    errors: { invalid_external_user_ids: ['nobody'] },
  });

  await app.delete(`/notifications/${retrying}`);
  await rule.clear();
  await app.sql`UPDATE notifications SET send_after = now() WHERE id = ANY (${scheduled}::uuid[])`;
  for (const id of scheduled) expect(await settled(app, id)).toMatchObject({ recipients: 1, successful: 1 });
});

test('a receipt that is in flight during an erasure is erased too', async () => {
  const app = await createApp();
  const device = await addDevice(app, {}, { external_user_id: 'ana' });
  const { id } = await sendAndSettle(app, to(device));
  const [{ proof }] = await app.sandbox.pushes({ notificationId: id });
  const body = { app_id: app.id, notification_id: id, player_id: device.id, rcpt: proof, evento: 'recebido' };

  // An uncommitted twin stops the receipt after it has found its device, and before it commits.
  const holder = connectSql(app.stack.databaseUrl);
  await holder`BEGIN`;
  const [{ pid }] = await holder`
    INSERT INTO events (app_id, type, notification_id, device_id)
    VALUES (${app.id}, 'delivery.received', ${id}, ${device.id}) RETURNING pg_backend_pid() AS pid`;
  const receipt = app.keyless.post('/receipts', body);
  await waitFor(
    async () =>
      (await app.sql`SELECT FROM pg_stat_activity WHERE ${pid} = ANY (pg_blocking_pids(pid))`).length,
  );
  const erasure = app.delete(userPath(app, 'ana'));
  await waitFor(async () => (await app.get(`/players/${device.id}`)).status === 404);
  await holder`ROLLBACK`;

  expect([(await receipt).status, (await erasure).status]).toEqual([200, 200]);
  expect((await app.get(`/notifications/${id}`)).body.received).toBe(1);
  expect(await app.sql`SELECT FROM events WHERE app_id = ${app.id} AND device_id = ${device.id}`).toEqual([]);
});

test("a device that changes user loses the last user's tags and takes the new one's", async () => {
  const app = await createApp();
  const shared = await addDevice(app, {}, { external_user_id: 'ana', tags: { name: 'Ana', vip: 'yes' } });
  await addDevice(app, {}, { external_user_id: 'bea', user_tags: { name: 'Bea' } });

  await app.post(`${userPath(app, 'bea')}/subscriptions`, {
    subscription: ios({ token: shared.identifier }),
  });
  expect((await playerOf(app, shared)).tags).toEqual({ name: 'Bea' });
  expect((await app.get(userPath(app, 'ana'))).body.subscriptions).toEqual([]);
});

test('adding a subscription again does not end its opt-out', async () => {
  const app = await createApp();
  const device = await addDevice(app, {}, { notification_types: 0 });
  const { body } = await app.post(`/apps/${app.id}/users`, {
    identity: { external_id: 'ana' },
    subscriptions: [ios({ token: device.identifier })],
  });
  expect(body.subscriptions).toMatchObject([{ id: device.id, enabled: false }]);
});

test.each([
  [{ subscriptions: [ios(), { type: 'FireOSPush', token: 'a' }] }, '"FireOSPush" is not supported'],
  [{ subscriptions: [ios(), { type: 'ChromePush', token: 'no endpoint' }] }, 'endpoint'],
  [{ subscriptions: [ios()], identity: { external_id: 'undefined' } }, 'is a placeholder'],
  [{ subscriptions: [ios()], identity: { '..': '7' } }, 'is not a valid key'],
  [{ subscriptions: [ios()], identity: numbered(21) }, 'at most 20 custom aliases'],
  [{ subscriptions: [ios()], properties: { tags: numbered(1001) } }, 'a user holds at most 1000'],
])('a user that cannot be stored whole is refused, and nothing is: %#', async (fields, message) => {
  const app = await createApp();
  const { status, body } = await app.post(`/apps/${app.id}/users`, {
    identity: { external_id: 'ana' },
    ...fields,
  });
  expect([status, body.errors]).toEqual([400, [expect.stringContaining(message)]]);
  expect(await devicesOf(app)).toEqual([]);
  expect((await app.get(`/apps/${app.id}/users`)).body.data).toEqual([]);
});

test("another app's users and subscriptions are out of reach", async () => {
  const [app, other] = await Promise.all([createApp(), createApp()]);
  const { id } = await addDevice(app, {}, { external_user_id: 'ana' });
  const before = await devicesOf(app);
  const answers = await Promise.all([
    other.delete(userPath(app, 'ana')),
    other.get(userPath(other, 'ana')),
    other.put(`/apps/${other.id}/users/ana`, { tags: { a: 1 } }),
    other.patch(`/apps/${other.id}/subscriptions/${id}`, { subscription: { enabled: false } }),
    other.patch(`/apps/${other.id}/subscriptions/${id}/owner`, { identity: { external_id: 'bea' } }),
    other.delete(`/apps/${other.id}/subscriptions/${id}`),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([403, 404, 404, 404, 404, 404]);
  expect(await devicesOf(app)).toEqual(before);
});

test("erasure takes a user's email subscriptions out of the sends that name them", async () => {
  const app = await createApp();
  const subscriptions = [ios(), { type: 'Email', token: `${newToken()}@example.com` }];
  const { body } = await app.post(`/apps/${app.id}/users`, { identity: { crm_id: '7' }, subscriptions });
  const ids = body.subscriptions.map(({ id }) => id);
  await send(app, { include_subscription_ids: ids, idempotency_key: 'a', send_after: '2100-01-01' });

  await app.delete(userPath(app, '7', 'crm_id'));
  for (const trace of [...ids, subscriptions[1].token]) expect(await tablesNaming(app, trace)).toEqual([]);
});
