import { randomUUID } from 'node:crypto';
import { createApp } from '../support/index.ts';
import { loginAs, newToken, pushesOf, registerPhone, tagUser, userPath, userTags } from './support.ts';

const createUser = (app, body) => app.post(`/apps/${app.id}/users`, body);
const email = { type: 'Email', token: 'Ana@Example.com' };

test('a user exists before their first device, and after their last', async () => {
  const app = await createApp();
  const properties = { tags: { plan: 'pro' }, language: 'pt', lat: 1.5 };
  const created = await createUser(app, { identity: { external_id: 'ana' }, properties });
  expect([created.status, created.body]).toMatchObject([201, { properties, subscriptions: [] }]);
  const again = await createUser(app, { identity: { external_id: 'ana', crm_id: 7 } });
  expect([again.status, again.body.identity]).toEqual([202, { ...created.body.identity, crm_id: '7' }]);

  const phone = await registerPhone(app, loginAs(app, 'ana'));
  expect(await phone.read()).toMatchObject({
    language: 'pt',
    onesignal_id: created.body.identity.onesignal_id,
  });
  await app.delete(`/players/${phone.id}`);
  expect((await app.get(userPath(app, '7', 'crm_id'))).body).toMatchObject({ properties, subscriptions: [] });
});

test('email and SMS subscriptions are kept as given, move between users, and get no push', async () => {
  const app = await createApp();
  const phone = await registerPhone(app, loginAs(app, 'ana'));
  const sms = { type: 'SMS', token: '+15550100', enabled: false };
  const { body } = await createUser(app, { identity: { external_id: 'ana' }, subscriptions: [email, sms] });
  expect(body.subscriptions).toEqual(
    expect.arrayContaining(
      [{ id: phone.id }, { ...email, enabled: true }, sms].map((each) => expect.objectContaining(each)),
    ),
  );
  expect(await pushesOf(app, { include_external_user_ids: ['ana'] })).toMatchObject([{ token: phone.token }]);
  expect((await app.get('/players')).body.total_count).toBe(1);

  const [emailPath, smsPath] = ['Email', 'SMS'].map(
    (type) => `/apps/${app.id}/subscriptions/${body.subscriptions.find((each) => each.type === type).id}`,
  );
  const moved = await app.post(`${userPath(app, 'bea')}/subscriptions`, { subscription: email });
  expect([moved.status, emailPath]).toEqual([202, expect.stringContaining(moved.body.subscription.id)]);
  await app.patch(`${smsPath}/owner`, { identity: { external_id: 'bea' } });
  await app.patch(smsPath, { subscription: { enabled: true, token: '+15550199' } });
  expect((await app.patch(smsPath, { subscription: { token: email.token } })).status).toBe(409);
  expect((await app.patch(smsPath, { subscription: { type: 'iOSPush' } })).status).toBe(400);
  expect((await app.get(`${smsPath}/user/identity`)).body.identity.external_id).toBe('bea');
  await app.delete(emailPath);

  expect((await app.get(userPath(app, 'ana'))).body.subscriptions).toMatchObject([{ id: phone.id }]);
  expect((await app.get(userPath(app, 'bea'))).body.subscriptions).toMatchObject([
    { type: 'SMS', token: '+15550199', enabled: true },
  ]);
});

test("a new external id beside somebody's custom alias does not take over their user", async () => {
  const app = await createApp();
  await createUser(app, { identity: { external_id: 'ana', household: '1' } });
  expect((await createUser(app, { identity: { external_id: 'bea', household: '1' } })).status).toBe(409);
  expect((await app.get(userPath(app, '1', 'household'))).body.identity.external_id).toBe('ana');
});

test('of two users who ask for one alias at once, one gets it', async () => {
  const app = await createApp();
  const users = ['ana', 'bea', 'cid', 'dan'];
  for (const user of users) await tagUser(app, user, {});
  const answers = await Promise.all(
    users.map((user, index) =>
      index % 2
        ? app.patch(`${userPath(app, user)}/identity`, { identity: { crm_id: '7' } })
        : createUser(app, { identity: { external_id: user, crm_id: '7' } }),
    ),
  );
  expect(answers.filter(({ status }) => status === 409)).toHaveLength(3);
});

test('a device with no user has no aliases, and keeps its tags on getting some', async () => {
  const app = await createApp();
  const phone = await registerPhone(app, { tags: { theme: 'dark' } });
  const path = `/apps/${app.id}/subscriptions/${phone.id}/user/identity`;
  expect((await app.get(path)).body).toEqual({ identity: {} });
  await app.patch(path, { identity: { external_id: 'ana' } });
  expect(await phone.read()).toMatchObject({ external_user_id: 'ana', tags: { theme: 'dark' } });
  expect(await userTags(app, 'ana')).toEqual({ theme: 'dark' });
});

test('a user with no alias takes a known device from its user, and none of their tags', async () => {
  const app = await createApp();
  const phone = await registerPhone(app, { ...loginAs(app, 'ana'), user_tags: { name: 'Ana' } });
  expect((await createUser(app, {})).body.errors).toMatchObject([{ code: 'user-3' }]);
  const { body } = await createUser(app, { subscriptions: [{ type: 'iOSPush', token: phone.token }] });
  const { external_user_id, onesignal_id, tags } = await phone.read();
  expect([external_user_id, { onesignal_id }, tags]).toEqual([null, body.identity, {}]);
});

test('users are listed by cursor, and found by the value of any alias', async () => {
  const [app, other] = await Promise.all([createApp(), createApp()]);
  await tagUser(other, 'ana', {});
  const ids = [];
  for (const identity of [{ external_id: 'ana' }, { external_id: 'bea', nick: 'ana' }, { crm_id: '7' }])
    ids.push((await createUser(app, { identity })).body.identity.onesignal_id);
  const list = async (query) => (await app.get(`/apps/${app.id}/users`, { query })).body;
  const idsOf = ({ data }) => data.map(({ identity }) => identity.onesignal_id);

  const first = await list({ limit: 2 });
  const second = await list({ limit: 2, cursor: first.cursor });
  expect([idsOf(first), idsOf(second), second.cursor]).toEqual([[ids[2], ids[1]], [ids[0]], null]);
  expect(idsOf(await list({ alias: 'ana' }))).toEqual([ids[1], ids[0]]);
  expect(idsOf(await list({ alias: ids[2].toUpperCase() }))).toEqual([ids[2]]);
  expect((await other.get(userPath(other, ids[0], 'onesignal_id'))).status).toBe(404);
  expect((await other.patch(userPath(other, ids[0], 'onesignal_id'), {})).status).toBe(404);
});

test("every keyless call that names an erased device is a 410, and a deleted one's a 404", async () => {
  const app = await createApp();
  const [erased, deleted] = [await registerPhone(app, loginAs(app, 'ana')), await registerPhone(app)];
  await app.delete(userPath(app, 'ana'));
  await app.delete(`/players/${deleted.id}`);

  async function answersFor({ id, put }) {
    const named = { app_id: app.id, player_id: id };
    const answers = await Promise.all([
      put({ ...loginAs(app, 'ana'), identifier: newToken() }),
      app.keyless.post(`/players/${id}/on_session`, named),
      app.keyless.get('/inapp/pending', { query: named }),
      app.keyless.post('/inapp/events', {
        ...named,
        message_id: randomUUID(),
        display_id: '1',
        type: 'click',
      }),
      app.keyless.post('/receipts', {
        ...named,
        notification_id: randomUUID(),
        rcpt: 'x',
        evento: 'recebido',
      }),
    ]);
    return [...new Set(answers.map(({ status, body }) => `${status} ${body.explain.code}`))];
  }
  expect([await answersFor(erased), await answersFor(deleted)]).toEqual([['410 erased'], ['404 not_found']]);
  expect((await app.put(`/players/${erased.id}`, {})).status).toBe(404);
  expect((await app.get(userPath(app, 'ana'))).status).toBe(404);
});
