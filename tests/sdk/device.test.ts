import fc from 'fast-check';
import { createPushMesh } from '../../packages/sdk/src/index.ts';
import { createApp } from '../support/index.ts';
import { hashOf, install, newDevice, registeredPhone, startNetwork } from './support.ts';

test('calls made before there is a token take effect once there is one', async () => {
  const app = await createApp();
  const phone = install(app, await startNetwork(app));
  await phone.sdk.login('ana', hashOf(app, 'ana'));
  await phone.sdk.setTags({ plan: 'free', level: 1 });
  await phone.sdk.setTags({ plan: 'pro', level: null });
  await phone.sdk.setPermission(false);
  await phone.sdk.start();
  expect(await phone.sdk.status()).toMatchObject({ playerId: null, userId: 'ana', subscribed: false });

  await phone.sdk.setDevice({ identifier: 'fcm:token-of-sixteen', device_type: 1, language: 'pt-BR' });
  const device = await phone.onServer();
  expect(device).toMatchObject({
    external_user_id: 'ana',
    invalid_identifier: true,
    android_delivery: 'data',
    language: 'pt-BR',
    timezone_id: Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  expect(device.tags).toEqual({ plan: 'pro' });
  expect(phone.errors).toEqual([]);
});

test('a launch counts a session, and overwrites nothing that the backend has set', async () => {
  const app = await createApp();
  const { phone, network } = await registeredPhone(app);
  await phone.sdk.logout();
  await phone.sdk.setTags({ plan: 'free' });
  await phone.sdk.setPermission(true);
  const { id, identifier } = await phone.onServer();
  const backend = { external_user_id: 'ana', tags: { plan: 'pro' }, notification_types: -2 };
  await app.put(`/players/${id}`, backend);
  const launch = async () => {
    await phone.launch().setDevice({ identifier, device_type: 0 });
    await phone.sdk.setPermission(true);
    await phone.sdk.start();
  };

  network.requests.length = 0;
  await launch();
  expect(network.requests).toEqual([]);

  phone.backdate((state) => (state.sessionAt -= 3_600_000));
  await app.sql`UPDATE devices SET last_active_at = now() - interval '1 hour' WHERE id = ${id}::uuid`;
  await launch();
  expect(await phone.onServer()).toMatchObject({ id, session_count: 2, ...backend });
});

test('an opt-out outlasts a permission that comes and goes', async () => {
  const { phone } = await registeredPhone(await createApp());
  await phone.sdk.setOptedOut(true);
  for (const granted of [false, true]) await phone.sdk.setPermission(granted);
  expect((await phone.onServer()).invalid_identifier).toBe(true);
  await phone.sdk.setOptedOut(false);
  expect((await phone.onServer()).invalid_identifier).toBe(false);
});

test("a new token keeps a user's device, or makes a new one if the SDK cannot speak for that user", async () => {
  const app = await createApp();
  const { phone, network } = await registeredPhone(app);
  await phone.sdk.login('ana', hashOf(app, 'ana'));
  const { id } = await phone.onServer();
  const second = newDevice();
  await phone.sdk.setDevice(second);
  expect(await phone.onServer()).toMatchObject({ id, external_user_id: 'ana', ...second });

  await phone.sdk.logout();
  await phone.sdk.flush();
  await app.put(`/players/${id}`, { external_user_id: 'bia' });
  const third = newDevice();
  await phone.sdk.setDevice(third);
  expect(await phone.onServer()).toMatchObject({ id, external_user_id: 'bia', ...third });
  expect(phone.errors).toEqual([]);

  // A secret that is issued for a bound device does not speak for its user.
  const reinstalled = install(app, network);
  await reinstalled.sdk.setDevice(third);
  await reinstalled.sdk.flush();
  const fourth = newDevice();
  await reinstalled.sdk.setDevice(fourth);
  expect(await reinstalled.onServer()).toMatchObject({ external_user_id: null, ...fourth });
  expect(reinstalled.errors).toMatchObject([{ code: 'identity_unverified' }]);
});

test('a refused change is reported once, and costs no other', async () => {
  const app = await createApp();
  const { phone, network } = await registeredPhone(app);
  await phone.sdk.login('ana', hashOf(app, 'ana'));
  await phone.sdk.flush();
  network.fault = 'offline';
  await phone.sdk.login('bia', 'not her hash');
  await phone.sdk.setTags({ essay: 'x'.repeat(3000) });
  await phone.sdk.setTags({ plan: 'pro' });
  network.fault = undefined;

  expect(await phone.onServer()).toMatchObject({ external_user_id: null, tags: { plan: 'pro' } });
  expect(phone.errors).toMatchObject([{ code: 'identity_unverified' }, { code: 'invalid_field' }]);
  expect(await phone.sdk.status()).toMatchObject({ userId: null, queued: 0 });
});

test.each([
  ['a change', (phone) => phone.sdk.setTags({})],
  ['a receipt', (phone, push) => phone.sdk.received(push)],
  ['the in-app bundle', (phone) => phone.launch().start()],
])('after a 404 on %s the device registers again, with its user, tags and opt-out', async (_, call) => {
  const app = await createApp();
  const { phone } = await registeredPhone(app, { showInApp() {} });
  const push = await phone.push();
  await phone.sdk.login('ana', hashOf(app, 'ana'));
  await phone.sdk.setTags({ plan: 'pro' });
  await phone.sdk.setOptedOut(true);
  const { id, identifier } = await phone.onServer();
  await app.delete(`/players/${id}`);

  await call(phone, push);
  const again = await phone.onServer();
  expect(again).toMatchObject({
    identifier,
    external_user_id: 'ana',
    tags: { plan: 'pro' },
    notification_types: -2,
  });
  expect(again.id).not.toBe(id);
  expect(phone.errors).toEqual([]);
});

test('a login that arrives after the logout which followed it changes nothing', async () => {
  const app = await createApp();
  const { phone, network } = await registeredPhone(app);
  network.fault = 'late';
  await phone.sdk.login('ana', hashOf(app, 'ana'));
  await phone.sdk.flush();
  network.fault = undefined;
  await phone.sdk.logout();
  await phone.sdk.flush();
  expect((await network.delayed[0]()).status).toBe(200);
  expect((await phone.onServer()).external_user_id).toBeNull();
});

test('the last login or logout wins, over any outages, lost answers, late requests and restarts', async () => {
  const app = await createApp();
  const network = await startNetwork(app);
  const step = fc.record({
    call: fc.constantFrom('ana', 'bia', 'logout', 'logout', 'restart', 'new token'),
    fault: fc.constantFrom(undefined, 'offline', 'lossy', 'late', 'late'),
    waits: fc.constantFrom(true, true, false),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 10 }), async (steps) => {
      const phone = install(app, network);
      await phone.sdk.setDevice(newDevice());
      let user = null;
      for (const { call, fault, waits } of steps) {
        network.fault = fault;
        if (call === 'restart') phone.launch();
        else if (call === 'new token') await phone.sdk.setDevice(newDevice());
        else {
          user = call === 'logout' ? null : call;
          await (user ? phone.sdk.login(user, hashOf(app, user)) : phone.sdk.logout());
        }
        if (waits) await phone.sdk.flush();
      }
      network.fault = undefined;
      const { id } = await phone.onServer();
      for (const arrive of network.delayed.splice(0).reverse()) await arrive();

      const bound = await app.sql`
        DELETE FROM devices WHERE app_id = ${app.id}::uuid AND external_user_id IS NOT NULL RETURNING id, external_user_id`;
      expect(bound).toEqual(user ? [{ id, external_user_id: user }] : []);
      expect(phone.errors).toEqual([]);
    }),
    { seed: 5, numRuns: 30, unbiased: true, endOnFailure: true },
  );
});

test('a key in place of the app id, or a URL with no scheme, is refused at once', () => {
  const options = { url: 'http://127.0.0.1:1', appId: crypto.randomUUID(), storage: {} };
  expect(() => createPushMesh({ ...options, appId: 'pm_live_abc' })).toThrow('appId');
  expect(() => createPushMesh({ ...options, url: '127.0.0.1:1' })).toThrow('url');
});
