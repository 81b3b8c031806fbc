import { addDevice, createApp, eventually, sendAndSettle, to } from '../support/index.ts';

async function keyWith(app, ...scopes) {
  const { body } = await app.platform.post(`/apps/${app.id}/keys`, { name: 'Narrow', scopes });
  return { ...app.withKey(body.key), id: body.id };
}

test('the log holds no user id, and a narrow key can neither read the text nor direct the events', async () => {
  const app = await createApp({ allowed_dimensions: ['external_user_id'] });
  const inbox = app.sandbox.inbox();
  const eventTypes = ['delivery.received', 'notification.completed'];
  const path = `/webhooks/${(await app.post('/webhooks', { url: inbox.url, eventTypes })).body.id}`;
  const device = await addDevice(app, { behaviour: 'receives' }, { external_user_id: 'ana "the" user' });
  await sendAndSettle(app, { ...to(device), contents: { en: 'Code 481516' } });
  const logOf = (client) => client.get(`${path}/deliveries?status=delivered`);
  await eventually(async () => expect((await logOf(app)).body.data).toHaveLength(2));

  expect(JSON.stringify(await inbox.requests())).toContain('ana ');
  expect((await logOf(app)).text).toContain('Code 481516');
  expect((await logOf(app)).text).not.toMatch(/ana | user/);
  expect((await logOf(await keyWith(app, 'webhooks:read', 'players:read'))).text).not.toContain(
    'Code 481516',
  );
  const writer = await keyWith(app, 'webhooks:write');
  for (const action of ['secret/rotate', 'replay'])
    expect((await writer.post(`${path}/${action}`, {})).status).toBe(403);
});

test('an export link ends with the key that asked for it', async () => {
  const app = await createApp();
  const reader = await keyWith(app, 'players:read');
  const link = (await reader.post('/players/csv_export', {})).body.csv_file_url;
  expect((await app.keyless.get(link)).status).toBe(200);
  await app.platform.delete(`/apps/${app.id}/keys/${reader.id}`);
  expect((await app.keyless.get(link)).status).toBe(410);
});

test('a device whose id changes ends as one player and begins as another', async () => {
  const app = await createApp();
  const device = await addDevice(app);
  await app.post('/webhooks', {
    url: app.sandbox.inbox().url,
    eventTypes: ['player.subscribed', 'player.unsubscribed'],
  });
  const [{ id }] =
    await app.sql`UPDATE devices SET id = gen_random_uuid() WHERE id = ${device.id} RETURNING id`;
  expect(
    await app.sql`SELECT type, device_id, data FROM events WHERE app_id = ${app.id} ORDER BY type`,
  ).toEqual([
    { type: 'player.subscribed', device_id: id, data: null },
    { type: 'player.unsubscribed', device_id: device.id, data: { reason: 'deleted' } },
  ]);
});
