import { randomUUID } from 'node:crypto';
import { createApp, sharedStack, sql } from '../support/index.ts';

test('an app shows its key and secret once, and never a credential', async () => {
  const { sandbox, platform } = await sharedStack();
  const [apns, fcm] = [await sandbox.issueApns(), await sandbox.issueFcm()];
  const id = randomUUID();
  const app = await createApp({ id, sandbox: false, ...apns.fields, ...fcm.fields });
  expect(app.created).toMatchObject({
    id,
    basic_auth_key: expect.stringMatching(/^pm_live_/),
    identity_secret: expect.any(String),
    identity_verification: true,
    apns_env: 'production',
    fcm_max_per_second: 10_000,
    vapid_public_key: expect.stringMatching(/^[\w-]{87}$/),
  });

  const one = await platform.get(`/apps/${id}`);
  const all = await platform.get('/apps');
  const configured = one.body.credentials.filter((each) => each.configured);
  expect(configured.map(({ provider }) => provider)).toEqual(['apns', 'fcm', 'webpush']);
  expect(all.body).toContainEqual(one.body);
  const stored = JSON.stringify(
    await sql`SELECT to_json(a), (SELECT json_agg(c) FROM credentials c WHERE app_id = a.id) AS credentials,
      (SELECT json_agg(k) FROM api_keys k WHERE app_id = a.id) AS keys FROM apps a WHERE id = ${id}`,
  );
  for (const text of [one.text, all.text, stored]) {
    for (const secret of [app.key, app.identitySecret, 'PRIVATE KEY']) expect(text).not.toContain(secret);
  }
  expect((await platform.post('/apps', { id, name: 'Twin' })).status).toBe(409);
});

test('credentials are taken in base64 too, and checked on the way in', async () => {
  const { sandbox, platform } = await sharedStack();
  const { fields: apns } = await sandbox.issueApns();
  const account = (await sandbox.issueFcm()).fields.fcm_v1_service_account_json;
  const json = typeof account === 'string' ? account : JSON.stringify(account);
  const app = await createApp({
    sandbox: false,
    ...apns,
    apns_p8: btoa(apns.apns_p8),
    fcm_v1_service_account_json: btoa(json),
  });
  expect(app.created).toMatchObject({
    apns_key_id: apns.apns_key_id,
    fcm_project_id: JSON.parse(json).project_id,
  });

  for (const [field, fields] of [
    ['apns_p8', { ...apns, apns_p8: 'not a key' }],
    ['apns_team_id', { ...apns, apns_team_id: undefined }],
    ['fcm_v1_service_account_json', { fcm_v1_service_account_json: {} }],
    ['vapid_private_key', { vapid_public_key: app.created.vapid_public_key }],
  ]) {
    const id = randomUUID();
    const { status, body } = await platform.post('/apps', { id, name: 'Bad', ...fields });
    expect([status, body.explain.field]).toEqual([400, field]);
    expect((await platform.get(`/apps/${id}`)).status).toBe(404);
  }
});

test('an update keeps what it leaves out, and a refused one changes nothing', async () => {
  const { sandbox } = await sharedStack();
  const app = await createApp({
    sandbox: false,
    ...(await sandbox.issueApns()).fields,
    fcm_max_per_second: 0,
  });
  const put = (fields) => app.platform.put(`/apps/${app.id}`, fields);
  const { vapid_public_key, apns_key_id } = app.created;

  expect((await put({ name: 'Renamed', apns_p8: 'junk' })).status).toBe(400);
  expect((await put({ sandbox: true })).status).toBe(400);
  expect((await put({ apns_env: 'sandbox' })).body).toMatchObject({
    name: 'Test app',
    apns_env: 'sandbox',
    apns_key_id,
    vapid_public_key,
    fcm_max_per_second: 0,
  });
  expect((await put({ apns_p8: null })).body.apns_key_id).toBeNull();
});

test('a key does only what its scopes allow, until it is deleted', async () => {
  const app = await createApp();
  const keys = `/apps/${app.id}/keys`;
  const { body: made } = await app.platform.post(keys, { name: 'Reader', scopes: ['players:read'] });
  const reader = app.withKey(made.key);

  expect((await reader.get('/players')).status).toBe(200);
  const refused = await reader.post('/players', { identifier: 'ab', device_type: 0 });
  expect([refused.status, refused.body.errors[0]]).toEqual([403, expect.stringContaining('players:write')]);
  expect((await app.platform.post(keys, { name: 'Typo', scopes: ['player:read'] })).status).toBe(400);
  expect((await app.platform.post(keys, { name: 'Nothing', scopes: [] })).status).toBe(400);
  const listed = await app.platform.get(keys);
  expect(listed.body.map(({ name }) => name)).toEqual(['First key', 'Reader']);
  expect(listed.text).not.toContain(made.key);

  await app.platform.delete(`${keys}/${made.id}`);
  expect((await reader.get('/players')).status).toBe(401);
});

test('rotation ends the old key at once, or after its grace, and keeps its scopes', async () => {
  const app = await createApp();
  const rotate = async (body) =>
    (await app.platform.post(`/apps/${app.id}/keys/rotate`, body)).body.basic_auth_key;
  const works = async (key, path = '/players') => (await app.withKey(key).get(path)).status;

  expect(await works(app.key)).toBe(200);
  const second = await rotate(undefined);
  const third = await rotate({ grace_seconds: 3600 });
  expect([await works(app.key), await works(second), await works(third)]).toEqual([401, 200, 200]);

  await sql`UPDATE api_keys SET expires_at = now() - interval '1 s' WHERE app_id = ${app.id} AND expires_at IS NOT NULL`;
  const { body: narrow } = await app.platform.post(`/apps/${app.id}/keys`, {
    name: 'Narrow',
    scopes: ['players:read'],
  });
  const replaced = await rotate({ key_id: narrow.id });
  expect([await works(second), await works(replaced), await works(replaced, '/notifications')]).toEqual([
    401, 200, 403,
  ]);
});
