import { addDevices, createApp } from '../support/index.ts';
import { loginAs, pushesOf, registerPhone, tagUser, userPath, userTags } from './support.ts';

test.each([
  ['a logout', [{ external_user_id: null }]],
  ['no logout', []],
])("nothing of a user stays for the phone's next one, after %s", async (_, between) => {
  const app = await createApp();
  const phone = await registerPhone(app, { ...loginAs(app, 'ana'), tags: { theme: 'dark' } });
  await app.patch(userPath(app, 'ana'), { properties: { tags: { first_name: 'Ana' } } });
  for (const fields of between) await phone.put(fields);
  await phone.put({ ...loginAs(app, 'bea'), tags: { fresh: 1 } });

  expect((await phone.read()).tags).toEqual({ fresh: '1' });
  expect([await userTags(app, 'ana'), await userTags(app, 'bea')]).toEqual([{ first_name: 'Ana' }, {}]);
  const pushes = await pushesOf(app, {
    include_external_user_ids: ['bea'],
    contents: { en: 'Hi {{ first_name | default: "there" }}' },
  });
  expect(pushes).toMatchObject([{ payload: { aps: { alert: { body: 'Hi there' } } } }]);
});

test('an unproven claim to be somebody else clears the tags with the user', async () => {
  const app = await createApp();
  const phone = await registerPhone(app, { ...loginAs(app, 'ana'), user_tags: { name: 'Ana' } });
  expect((await phone.put({ external_user_id: 'bea', tags: { name: 'Bea' } })).status).toBe(403);
  const { external_user_id, tags } = await phone.read();
  expect([external_user_id, tags]).toEqual([null, {}]);
});

test("a phone that logs in later has its user's tags, beside those from before its first login", async () => {
  const app = await createApp();
  await tagUser(app, 'ana', { promos: 0 });
  const phone = await registerPhone(app, { tags: { promos: 1, theme: 'dark' } });
  await phone.put({ external_user_id: null });
  await phone.put(loginAs(app, 'ana'));
  const other = await registerPhone(app);

  expect((await phone.read()).tags).toEqual({ promos: '0', theme: 'dark' });
  expect(await userTags(app, 'ana')).toEqual({ promos: '0' });
  const filters = [{ field: 'tag', key: 'promos', relation: '!=', value: '0' }];
  expect(await pushesOf(app, { filters })).toMatchObject([{ token: other.token }]);
});

test('the last write to a key wins, and a repeated login is no write', async () => {
  const app = await createApp();
  const [phone, tablet] = [
    await registerPhone(app, loginAs(app, 'ana')),
    await registerPhone(app, loginAs(app, 'ana')),
  ];
  const plans = async () => [(await phone.read()).tags.plan, (await tablet.read()).tags.plan];
  await tablet.put({ user_tags: { plan: 'pro' } });
  expect(await plans()).toEqual(['pro', 'pro']);
  await phone.put({ tags: { plan: 'trial' } });
  await phone.put(loginAs(app, 'ana'));
  expect([await plans(), await userTags(app, 'ana')]).toEqual([['trial', 'pro'], { plan: 'pro' }]);
  await tagUser(app, 'ana', { plan: 'pro' });
  expect(await plans()).toEqual(['pro', 'pro']);
  await app.put(`/apps/${app.id}/users/ana`, { tags: { plan: '' } });
  expect(await plans()).toEqual([undefined, undefined]);
});

test('logins and tag writes at once leave every device with every tag, and one user', async () => {
  const app = await createApp();
  const phones = await Promise.all(Array.from({ length: 30 }, () => registerPhone(app)));
  const answers = await Promise.all(
    phones.flatMap((phone, index) => [
      index % 2
        ? phone.put(loginAs(app, 'ana'))
        : app.post('/players/bulk', { players: [{ id: phone.id, external_user_id: 'ana' }] }),
      tagUser(app, 'ana', { [`k${index}`]: 1 }),
    ]),
  );
  expect(answers.filter(({ status }) => status >= 300)).toEqual([]);

  const all = Object.fromEntries(phones.map((_, index) => [`k${index}`, '1']));
  expect((await app.get(`/apps/${app.id}/users`)).body.data).toMatchObject([{ devices: 30, tags: all }]);
  for (const { tags } of (await app.get('/players')).body.players) expect(tags).toEqual(all);
});

test('a user may have more devices than one page of a write', async () => {
  const app = await createApp();
  await addDevices(app, 1200, {}, { external_user_id: 'kiosk' });
  const { body } = await app.patch(userPath(app, 'kiosk'), {
    properties: { tags: { site: 'b' }, country: 'BR' },
  });
  expect(body.properties).toMatchObject({ tags: { site: 'b' }, country: 'BR' });
  expect(
    await app.sql`SELECT count(*) FROM devices WHERE app_id = ${app.id} AND tags = '{"site": "b"}' AND country = 'BR'`,
  ).toEqual([{ count: 1200 }]);
});

test("a device that is full of its own tags cannot keep its user's out, and a refused call changes nothing", async () => {
  const app = await createApp();
  const full = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`k${index}`, 'v']));
  const phone = await registerPhone(app, { ...loginAs(app, 'ana'), tags: full });
  expect((await tagUser(app, 'ana', { promos: 0 })).status).toBe(202);
  expect((await phone.put({ tags: { k0: null } })).status).toBe(200);

  const tooMany = await phone.put({ ...loginAs(app, 'bea'), user_tags: { ...full, more: 1 } });
  expect([tooMany.status, tooMany.body.errors]).toEqual([
    400,
    [expect.stringContaining('a user holds at most')],
  ]);
  expect(await phone.read()).toMatchObject({ external_user_id: 'ana', tags: { promos: '0', k1: 'v' } });
  expect((await app.get(userPath(app, 'bea'))).status).toBe(404);
});

test("a user's language and place leave with them, and the device's own stay", async () => {
  const app = await createApp();
  const phone = await registerPhone(app, { ...loginAs(app, 'ana'), timezone_id: 'Europe/Lisbon' });
  const properties = { language: 'pt', country: 'BR', timezone_id: 'Europe/Lisbon' };
  await app.patch(userPath(app, 'ana'), { properties });
  await phone.put({ country: 'PT' });
  await app.post(`/apps/${app.id}/users`, {
    identity: { external_id: 'bea' },
    properties: { language: 'de' },
  });

  await phone.put(loginAs(app, 'bea'));
  expect(await phone.read()).toMatchObject({ language: 'de', country: 'PT', timezone_id: 'Europe/Lisbon' });
  await phone.put({ external_user_id: null });
  expect(await phone.read()).toMatchObject({ language: null, country: 'PT' });
});
