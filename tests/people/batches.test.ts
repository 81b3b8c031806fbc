import { exported, importRows } from '../onesignal/support.ts';
import { addDevices, createApp, httpClient, startStack } from '../support/index.ts';
import { loginAs, newToken, registerPhone, tagUser, userPath, userTags } from './support.ts';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test('two devices swap their tokens in one call', async () => {
  const app = await createApp();
  const [first, second] = await addDevices(app, 2);
  const subscriptions = [
    { id: first.id, token: newToken() },
    { id: second.id, token: first.identifier },
    { id: first.id, token: second.identifier },
  ].map((subscription) => ({ type: 'iOSPush', ...subscription }));
  const { status } = await app.post(`/apps/${app.id}/users`, { subscriptions });

  expect(status).toBe(201);
  const found = await app.get('/players', { query: { identifier: first.identifier } });
  expect(found.body.players).toMatchObject([{ id: second.id, identifier: first.identifier }]);
});

test('aliases whose label and value join to the same text are two aliases', async () => {
  const app = await createApp();
  await tagUser(app, 'x y', {});
  await tagUser(app, 'bea', {});
  await app.patch(`${userPath(app, 'bea')}/identity`, { identity: { 'external_id x': 'y' } });

  const identity = { external_id: 'x y', 'external_id x': 'y' };
  const { status, body } = await app.patch(`${userPath(app, 'x y')}/identity`, { identity });
  expect([status, body.errors?.[0].meta]).toEqual([409, { 'external_id x': 'y' }]);
});

test('each row of a bulk call sees those before it, and a refused one leaves nothing behind', async () => {
  const app = await createApp();
  const [phone, tablet] = await addDevices(app, 2, {}, { external_user_id: 'ana' });
  const tooMany = Object.fromEntries(times(1001, (index) => [`key${index}`, 1]));
  const { body } = await app.post('/players/bulk', {
    players: [
      { id: phone.id, user_tags: { name: 'Ana' } },
      { id: phone.id, external_user_id: 'cid', user_tags: tooMany },
      { id: phone.id, external_user_id: 'bea', user_tags: { constructor: 'Bea' } },
      { identifier: newToken(), device_type: 0, external_user_id: 'ana', user_tags: { plan: 'pro' } },
    ],
  });

  expect(body.errors).toMatchObject([{ index: 1 }]);
  const { players } = (await app.get('/players')).body;
  const held = (id) => JSON.stringify(players.find((player) => player.id === id).tags);
  expect([phone.id, tablet.id, body.ids[3]].map(held)).toEqual([
    '{"constructor":"Bea"}',
    '{"name":"Ana","plan":"pro"}',
    '{"name":"Ana","plan":"pro"}',
  ]);
  expect((await app.get(userPath(app, 'cid'))).status).toBe(404);
});

test("another app's ids name nothing", async () => {
  const [app, other] = [await createApp(), await createApp()];
  const email = { type: 'Email', token: 'ana@example.com' };
  const { body: ana } = await app.post(`/apps/${app.id}/users`, {
    identity: { external_id: 'ana' },
    subscriptions: [email, { type: 'iOSPush', token: newToken() }],
  });
  const ownPath = userPath(other, ana.identity.onesignal_id, 'onesignal_id');
  const identity = { external_id: 'eve' };
  const answers = await Promise.all([
    other.patch(ownPath, { properties: { tags: { a: 1 } } }),
    other.delete(ownPath),
    ...ana.subscriptions.flatMap(({ id }) => [
      other.patch(`/apps/${other.id}/subscriptions/${id}/owner`, { identity }),
      other.patch(`/apps/${other.id}/subscriptions/${id}/user/identity`, { identity }),
      other.delete(`/apps/${other.id}/subscriptions/${id}`),
    ]),
  ]);

  expect(answers.map(({ status }) => status)).toEqual(Array(8).fill(404));
  expect((await app.get(userPath(app, 'ana'))).body).toEqual(ana);
});

describe('on two replicas', () => {
  let stack, app, replicas;
  const via = (index) => replicas[index % 2];

  beforeAll(async () => {
    stack = await startStack({ services: ['api', 'sandbox'], replicas: { api: 2 } });
  });
  beforeEach(async () => {
    app = await stack.createApp();
    replicas = ['api', 'api-2'].map((name) => ({ ...app, ...httpClient(stack.urls[name], app.key) }));
  });

  test('logins, tag writes, imports, new names and erasures at once leave each device with its user', async () => {
    const phones = await addDevices(app, 8);
    const calls = [
      (api, user, id) => api.put(`/players/${id}`, loginAs(app, user)),
      (api, user) => tagUser(api, user, { [`of ${user}`]: newToken() }),
      (api, user, id) => api.put(`/players/${id}`, { external_user_id: user, user_tags: { a: newToken() } }),
      (api, user) =>
        api.patch(`${userPath(app, user)}/identity`, { identity: { external_id: 'u0', crm: user } }),
      (api, user, id) => api.put(`/players/${id}`, { external_user_id: null }),
      async (api, user) => {
        await importRows(api, [
          exported({ external_user_id: user, tags: JSON.stringify({ b: newToken() }) }),
        ]);
        return { status: 200 };
      },
      (api, user, id, index) =>
        index % 5 ? tagUser(api, user, { a: null }) : api.delete(userPath(app, user)),
    ];
    const statuses = await Promise.all(
      times(12, async (worker) => {
        const seen = [];
        for (let index = worker * 25; index < (worker + 1) * 25; index++) {
          const call = calls[index % calls.length];
          seen.push((await call(via(worker), `u${index % 3}`, phones[index % 8].id, index)).status);
        }
        return seen;
      }),
    );

    expect(statuses.flat().filter((status) => ![200, 201, 202, 404, 409].includes(status))).toEqual([]);
    expect(
      await app.sql`
        SELECT devices.id FROM devices LEFT JOIN users ON users.id = user_id
        WHERE devices.app_id = ${app.id} AND (
          (users.id, users.external_id, coalesce(users.tags, '{}'))
          IS DISTINCT FROM (user_id, external_user_id, devices.tags)
        )`,
    ).toEqual([]);
  });

  test('a busy user loses no write, and stops at the limit of tags', async () => {
    await registerPhone(app, loginAs(app, 'ana'));
    await tagUser(app, 'ana', Object.fromEntries(times(900, (index) => [`old${index}`, 1])));
    const answers = await Promise.all(
      times(120, (index) => tagUser(via(index), 'ana', { [`new${index}`]: 1 })),
    );

    expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([
      ...Array(100).fill(202),
      ...Array(20).fill(400),
    ]);
    expect(Object.keys(await userTags(app, 'ana'))).toHaveLength(1000);
  });

  test('a device that cannot be written fails no call but its own', async () => {
    const [stuck, ...others] = await addDevices(app, 20);
    // To the api, this is a race that it loses every time.
    await app.sql`CREATE UNIQUE INDEX ON devices (model) WHERE model = 'taken'`;
    await app.put(`/players/${others[0].id}`, { device_model: 'taken' });

    const put = ({ id }, fields) => app.put(`/players/${id}`, fields);
    const refused = put(stuck, { device_model: 'taken' });
    const answers = await Promise.all(others.map((device) => put(device, { language: 'pt' })));
    expect(answers.map(({ status }) => status)).toEqual(others.map(() => 200));
    expect((await refused).status).toBe(503);
  });
});
