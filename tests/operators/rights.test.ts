import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import * as contracts from '../../packages/contracts/src/index.ts';
import { addDevice, createApp, sendAndSettle, toEveryone } from '../support/index.ts';
import { addMember, addOperator, refusal } from './support.ts';

const [app, otherApp] = [await createApp(), await createApp()];
const { stack } = app;
const [viewer, editor, admin, outsider, root] = await Promise.all([
  addMember(app, 'viewer'),
  addMember(app, 'editor'),
  addMember(app, 'admin'),
  addMember(otherApp, 'admin'),
  addOperator(stack, { admin: true }),
]);
await addDevice(app);

const query = { app_id: app.id };
const push = { ...query, ...toEveryone, contents: { en: 'Hello' } };

// Some routes are exported in groups.
const declared = Object.values(contracts).flatMap((value) => (value.access ? [value] : Object.values(value)));
const guarded = declared.filter((route) => ['app', 'device', 'platform'].includes(route?.access?.kind));

/** The routes on which `operator` gets past the guard, each called about `app` with an empty body. */
async function reached(operator, routes) {
  const known = { app_id: app.id, provider: 'apns', token_type: 'iOSPush' };
  const names = [];
  for (const route of routes) {
    const path = contracts.fullPath(route).replace(/:(\w+)/g, (_, name) => known[name] ?? randomUUID());
    const { status } = await operator.request(route.method, path, route.body && {}, { query });
    if (status !== 403) names.push(`${route.method} ${route.path}: ${status}`);
  }
  return names;
}

test('an admin of another app is refused on every route', async () => {
  expect(guarded.length).toBeGreaterThan(30);
  expect(await reached(outsider, guarded)).toEqual([]);
  expect(refusal(await outsider.post(`/notifications?app_id=${otherApp.id}`, push))).toBe('403 wrong_app');
});

test('a viewer reads, and is refused on every route that changes something', async () => {
  const onlyReads = ({ method, access }) =>
    method === 'get' || access.scopes?.every((s) => s.endsWith(':read'));
  expect(
    await reached(
      viewer,
      guarded.filter((route) => !onlyReads(route)),
    ),
  ).toEqual([]);
  for (const path of ['/notifications', '/players', '/templates', `/apps/${app.id}`])
    expect((await viewer.get(path, { query })).status).toBe(200);
  expect(refusal(await viewer.get(`/apps/${app.id}/keys`))).toBe('403 role_required');
});

test("an editor sends, but settings, keys and devices are the app's admin's", async () => {
  expect((await editor.post('/notifications', push)).body.recipients).toBe(1);
  for (const change of [
    (operator) => operator.put(`/apps/${app.id}`, { name: 'Renamed' }),
    (operator) => operator.post(`/apps/${app.id}/keys`, { name: 'Mine' }),
    (operator) => operator.post('/players/bulk', { ...query, players: [] }),
  ]) {
    expect(refusal(await change(editor))).toBe('403 role_required');
    expect((await change(admin)).status).toBe(200);
  }
});

test("apps and accounts are the installation's admin's, and nobody changes their own rights", async () => {
  const installation = guarded.filter(({ access }) => access.kind === 'platform' && !access.role);
  expect(await reached(admin, installation)).toEqual([]);
  expect(refusal(await admin.patch(`/operators/${admin.id}`, { admin: true }))).toBe('403 admin_required');
  expect(refusal(await app.get('/operators'))).toBe('403 platform_key_required');
  expect(refusal(await app.get('/me'))).toBe('403 operator_required');

  expect((await root.post('/apps', { name: 'New' })).status).toBe(200);
  expect(refusal(await root.patch(`/operators/${root.id}`, { admin: false }))).toBe('403 own_account');
  expect(refusal(await root.delete(`/operators/${root.id}`))).toBe('403 own_account');
  expect(refusal(await root.post('/operators', { email: admin.email, name: 'Twin' }))).toBe(
    '409 operator_exists',
  );
});

test('a changed role or a removed account counts from the next call', async () => {
  const ana = await addMember(app, 'editor');
  const setRoles = (roles) => root.patch(`/operators/${ana.id}`, { roles });
  expect((await setRoles({ [randomUUID()]: 'admin' })).body.explain.field).toBe('roles');
  expect((await ana.get('/me')).body.apps).toMatchObject([{ id: app.id, role: 'editor' }]);

  await setRoles({ [otherApp.id]: 'viewer' });
  expect(refusal(await ana.post('/notifications', push))).toBe('403 not_a_member');
  await root.delete(`/operators/${ana.id}`);
  expect((await ana.get('/me')).status).toBe(401);
});

test('webhook mode stops a key from polling, but not a person from looking', async () => {
  const { id } = await sendAndSettle(app, toEveryone);
  await stack.sql`UPDATE apps SET confirmation_mode = 'webhook' WHERE id = ${app.id}`;
  expect(refusal(await app.get(`/notifications/${id}`))).toBe('403 webhook_mode');
  expect((await viewer.get(`/notifications/${id}`, { query })).body.successful).toBe(1);
});
