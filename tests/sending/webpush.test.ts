import { createECDH, randomBytes, randomUUID } from 'node:crypto';
import { webSubscription } from '../../packages/sandbox/src/devices.ts';
import {
  addDevice,
  addDevices,
  createApp,
  deliveryOf,
  send,
  sendAndSettle,
  settled,
  skipWait,
  to,
  waitFor,
} from '../support/index.ts';

const web = { platform: 'web' };
const register = (app, subscription) =>
  app.keyless.post('/players', { app_id: app.id, device_type: 5, ...subscription });
const isDead = async (app, { id }) => (await app.get(`/players/${id}`)).body.invalid_identifier;

function vapidPair() {
  const ecdh = createECDH('prime256v1');
  return {
    vapid_public_key: ecdh.generateKeys('base64url'),
    vapid_private_key: ecdh.getPrivateKey('base64url'),
  };
}

test.each([
  ['made for the app', {}],
  ['imported', vapidPair()],
])('a browser subscribed under the key %s gets a push that it can read', async (_, vapid) => {
  const app = await createApp({ sandbox: false, ...vapid });
  const { body, headers } = await app.keyless.get(`/apps/${app.id}/vapid_public_key`);
  expect(body).toEqual({ vapid_public_key: vapid.vapid_public_key ?? app.created.vapid_public_key });
  expect(headers['access-control-allow-origin']).toBe('*');
  const subscription = webSubscription(app.sandbox.url, randomUUID(), body.vapid_public_key);
  const device = (await register(app, subscription)).body;

  const content = { headings: { en: 'Olá' }, url: 'https://shop.example/', data: { order: 7 } };
  const { id, successful } = await sendAndSettle(app, { ...to(device), ...content, collapse_id: 'order 7' });
  expect(successful).toBe(1);
  const [push] = await app.sandbox.pushes({ notificationId: id });
  expect(push).toMatchObject({
    token: subscription.identifier,
    headers: { urgency: 'high', topic: expect.stringMatching(/^[\w-]{32}$/) },
    payload: {
      pm_msg_id: id,
      title: 'Olá',
      body: 'Hello',
      url: content.url,
      data: content.data,
      tag: 'order 7',
    },
  });
  const receipt = { app_id: app.id, notification_id: id, player_id: device.id, rcpt: push.payload.pm_rcpt };
  expect((await app.keyless.post('/receipts', { ...receipt, evento: 'recebido' })).status).toBe(200);
});

test('an endpoint off the allow-list, or a bad key, is refused at registration by every route', async () => {
  const app = await createApp({ sandbox: false });
  const good = webSubscription(app.sandbox.url, randomUUID());
  const { id } = (await register(app, good)).body;
  const offCurve = Buffer.concat([Buffer.of(4), Buffer.alloc(64, 1)]).toString('base64url');
  for (const [field, value] of [
    ['identifier', 'https://127.0.0.1:1/webpush/a'],
    ['identifier', good.identifier.replace('https', 'http')],
    ['identifier', good.identifier.replace('//', '//user:password@')],
    ['identifier', 'not a URL'],
    ['web_p256', ''],
    ['web_p256', offCurve],
    ['web_auth', randomBytes(8).toString('base64url')],
  ]) {
    const bad = { ...good, [field]: value };
    const refusal = { status: 400, body: { explain: { field } } };
    expect(await register(app, bad)).toMatchObject(refusal);
    expect(await app.put(`/players/${id}`, bad)).toMatchObject(refusal);
    const { body } = await app.post('/players/bulk', { players: [{ device_type: 5, ...bad }] });
    expect(body).toMatchObject({ ids: [null], errors: [{ field }] });
  }
  expect((await app.get('/players')).body.total_count).toBe(1);
  expect((await sendAndSettle(app, to({ id }))).successful).toBe(1);
});

test('an endpoint that has left the allow-list since is not called', async () => {
  const app = await createApp({ sandbox: false });
  const device = await addDevice(app, web);
  const token = device.identifier.replace('127.0.0.1', 'localhost');
  await app.sql`UPDATE devices SET token = ${token} WHERE id = ${device.id}::uuid`;
  const { id, errored } = await sendAndSettle(app, to(device));
  expect(errored).toBe(1);
  expect(await app.sandbox.pushes({ notificationId: id })).toEqual([]);
});

test('only a 404 or a 410 costs a subscription, and no redirect is followed', async () => {
  const app = await createApp();
  const moved = await addDevice(app, web);
  const rows = [
    [{ status: 404 }, 'failed'],
    [{ status: 410 }, 'failed'],
    [{ status: 403, body: 'the VAPID credentials do not correspond to the subscription' }, 'errored'],
    [{ status: 401, body: 'VAPID public key mismatch' }, 'errored'],
    [{ status: 400, reason: 'VapidPkHashMismatch' }, 'errored'],
    [{ status: 400 }, 'errored'],
    [{ status: 413 }, 'errored'],
    [{ status: 307, headers: { location: moved.identifier } }, 'errored'],
    [{ status: 201 }, 'successful'],
  ];
  const devices = await addDevices(app, rows.length, web);
  for (const [index, [rule]] of rows.entries())
    await app.sandbox.script({ token: devices[index].identifier, ...rule });
  const { id } = await sendAndSettle(app, to(...devices));
  for (const [index, [rule, status]] of rows.entries()) {
    const device = devices[index];
    const seen = [(await deliveryOf(app, id, device)).status, await isDead(app, device)];
    expect([rule, ...seen]).toEqual([rule, status, status === 'failed']);
  }
  expect(await app.sandbox.pushes({ token: moved.identifier })).toEqual([]);
});

test.each([
  [{ status: 429, headers: { 'retry-after': '600' } }, 600],
  [{ status: 429 }, 60],
  [{ status: 406 }, 60],
  [{ status: 503, headers: { 'retry-after': '120' } }, 120],
])('%j is tried again, no sooner than %i s later', async (rule, seconds) => {
  const app = await createApp();
  const device = await addDevice(app, web);
  await app.sandbox.script({ token: device.identifier, times: 1, ...rule });
  const sentAt = Date.now();
  const id = await send(app, to(device));
  const waiting = await waitFor(async () => {
    const delivery = await deliveryOf(app, id, device);
    return delivery.reason && delivery;
  });
  expect(Date.parse(waiting.next_attempt_at) - sentAt).toBeGreaterThanOrEqual(seconds * 1000);
  await skipWait(app, id);
  expect(await settled(app, id)).toMatchObject({ successful: 1 });
});

test('a refused VAPID key raises an alert and keeps the push, which goes once the key is replaced', async () => {
  const app = await createApp({ sandbox: false });
  const device = await addDevice(app, web);
  await app.sandbox.revoke(app.created.vapid_public_key);
  const id = await send(app, to(device));
  await waitFor(
    async () =>
      (await app.sql`SELECT 1 FROM events WHERE app_id = ${app.id} AND type = 'credential.failing'`).length,
  );
  expect(await isDead(app, device)).toBe(false);
  expect((await deliveryOf(app, id, device)).status).toBe('pending');
  await app.platform.put(`/apps/${app.id}`, vapidPair());
  expect(await settled(app, id)).toMatchObject({ successful: 1 });
});

test('a new VAPID pair costs no subscription', async () => {
  const app = await createApp({ sandbox: false });
  const device = await addDevice(app, { ...web, vapidPublicKey: app.created.vapid_public_key });
  await app.platform.put(`/apps/${app.id}`, vapidPair());
  const { id } = await sendAndSettle(app, to(device));
  expect(await deliveryOf(app, id, device)).toMatchObject({ status: 'errored', reason: 'VapidKeyMismatch' });
  expect(await isDead(app, device)).toBe(false);
});
