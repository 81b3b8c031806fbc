import { exported, importRows, playerOf, versionsOf } from '../onesignal/support.ts';
import { createApp } from '../support/index.ts';
import { callerOf, loginAs, newToken, registerPhone, tagUser, userPath, userTags } from './support.ts';

const later = { last_active: '2024-08-01 00:00:00' };
const rowOf = (user, tags, fields = {}) =>
  exported({ external_user_id: user, tags: JSON.stringify(tags), ...fields });

test("a row's tags go to its user, and the latest row wins in either order", async () => {
  const app = await createApp();
  const rowsOf = (user) => [
    rowOf(user, { plan: 'free', a: '1' }),
    rowOf(user, { plan: 'pro', b: '1' }, later),
  ];
  const rows = [...rowsOf('ana'), ...rowsOf('bea').reverse()];
  expect(await importRows(app, rows)).toMatchObject({ created: 4 });

  const tags = { plan: 'pro', a: '1', b: '1' };
  expect([await userTags(app, 'ana'), await userTags(app, 'bea')]).toEqual([tags, tags]);
  for (const row of rows) expect((await playerOf(app, row)).tags).toEqual(tags);
  expect((await (await registerPhone(app, loginAs(app, 'ana'))).read()).tags).toEqual(tags);

  const versions = await versionsOf(app);
  expect(await importRows(app, rows)).toMatchObject({ unchanged: 4 });
  expect(await versionsOf(app)).toEqual(versions);
});

test('a tag written here does not keep a later row from bringing another user, token or opt-out', async () => {
  const app = await createApp();
  const rows = ['ana', 'bea', 'cid'].map((user) => rowOf(user, { name: user }));
  await importRows(app, rows);
  for (const row of rows) {
    await tagUser(app, row.external_user_id, { vip: 1 });
    await callerOf(app, row.id).put({ tags: { theme: 'dark' } });
  }
  const identifier = newToken();
  const changes = [
    { external_user_id: 'dan', tags: '{"city": "Rio"}' },
    { identifier },
    { invalid_identifier: 't' },
  ];
  const answer = await importRows(
    app,
    rows.map((row, index) => ({ ...row, ...later, ...changes[index] })),
  );

  expect(answer).toMatchObject({ updated: 3, notes: [] });
  const players = await Promise.all(rows.map((row) => playerOf(app, row)));
  expect(players).toMatchObject([{ external_user_id: 'dan' }, { identifier }, { invalid_identifier: true }]);
  expect([players[0].tags, players[1].tags]).toEqual([
    { city: 'Rio' },
    { name: 'bea', vip: '1', theme: 'dark' },
  ]);
  expect(await userTags(app, 'ana')).toEqual({ name: 'ana', vip: '1' });
});

test('a tag written here protects that tag alone, and the report says so', async () => {
  const app = await createApp();
  const row = rowOf('ana', { set: '1', deleted: '1', own: '1', changes: '1', goes: '1' });
  await importRows(app, [row]);
  const tablet = await registerPhone(app, loginAs(app, 'ana'));
  await tagUser(app, 'ana', { set: 'here', deleted: null });
  await callerOf(app, row.id).put({ tags: { own: 'here' } });

  const newer = {
    ...row,
    ...later,
    tags: JSON.stringify({ set: '2', deleted: '2', own: '2', changes: '2' }),
  };
  const { notes } = await importRows(app, [newer]);
  expect(notes).toMatchObject([{ index: 0, outcome: 'held_back' }]);
  expect(notes[0].reason.split('; ').sort()).toEqual(
    ['deleted', 'own', 'set'].map((key) => `the tag "${key}" was written here`),
  );
  expect((await playerOf(app, row)).tags).toEqual({ set: 'here', own: 'here', changes: '2' });
  expect((await tablet.read()).tags).toEqual({ set: 'here', own: '2', changes: '2' });
});

test("the last owner's tags do not come back in a row, with or without the user's column", async () => {
  const app = await createApp();
  const row = rowOf('ana', { name: 'Ana' });
  await importRows(app, [row]);
  await callerOf(app, row.id).put(loginAs(app, 'bea'));

  const { external_user_id: _, ...bare } = row;
  await importRows(app, [{ ...row, ...later, tags: '{"name": "Ana Maria"}' }]);
  await importRows(app, [{ ...bare, last_active: '2024-09-01 00:00:00' }]);
  const { external_user_id, tags } = await playerOf(app, row);
  expect([external_user_id, tags, await userTags(app, 'bea')]).toEqual(['bea', {}, {}]);
});

test('no row brings an erased user back, whatever its token or id', async () => {
  const app = await createApp();
  const row = rowOf('ana', { name: 'Ana' });
  await importRows(app, [row]);
  await app.delete(userPath(app, 'ana'));

  const rows = [
    { ...row, ...later, identifier: newToken(), external_user_id: '' },
    rowOf('ana', { name: 'Ana' }),
  ];
  const { notes } = await importRows(app, rows);
  expect(notes).toMatchObject(rows.map(() => ({ outcome: 'skipped', reason: 'it was erased here' })));
  expect((await app.get(userPath(app, 'ana'))).status).toBe(404);
});

test('batches that bring the same new users at once give each user one record', async () => {
  const app = await createApp();
  const batches = [0, 1, 2].map((batch) =>
    Array.from({ length: 200 }, (_, index) => rowOf(`user-${index}`, { [`batch${batch}`]: '1' })),
  );
  for (const answer of await Promise.all(batches.map((rows) => importRows(app, rows))))
    expect(answer).toMatchObject({ created: 200 });
  expect(
    await app.sql`SELECT tags, count(*), count(DISTINCT user_id) AS users FROM devices WHERE app_id = ${app.id} GROUP BY tags`,
  ).toEqual([{ tags: { batch0: '1', batch1: '1', batch2: '1' }, count: 600, users: 200 }]);
});

test("a row with no user does not bring back the tags that went with a phone's last owner", async () => {
  const app = await createApp();
  const row = rowOf('', { name: 'Ana' });
  await importRows(app, [row]);
  await callerOf(app, row.id).put(loginAs(app, 'ana'));
  await callerOf(app, row.id).put({ external_user_id: null });

  for (const again of [row, { ...row, ...later }]) {
    await importRows(app, [again]);
    expect((await playerOf(app, row)).tags).toEqual({});
  }
});

test("a row with no user leaves alone a tag that was written here on the device's user", async () => {
  const app = await createApp();
  const row = rowOf('ana', { promos: '1', city: 'Rio' });
  await importRows(app, [row]);
  await tagUser(app, 'ana', { promos: '0' });

  const { external_user_id: _, ...bare } = { ...row, ...later, tags: '{"promos": "2", "city": "Lima"}' };
  const { notes } = await importRows(app, [bare]);
  expect(notes).toMatchObject([{ outcome: 'held_back', reason: 'the tag "promos" was written here' }]);
  expect((await playerOf(app, row)).tags).toEqual({ promos: '0', city: 'Lima' });
});

test("a repeated row does not bring back a tag that another of its user's rows has deleted", async () => {
  const app = await createApp();
  const rows = [rowOf('ana', { trial: '1' }, later), rowOf('ana', { trial: '1' })];
  await importRows(app, rows);
  rows[1].tags = '{}';
  expect(await importRows(app, rows)).toMatchObject({ unchanged: 1, updated: 1 });
  expect(await importRows(app, rows)).toMatchObject({ unchanged: 2 });
  expect(await userTags(app, 'ana')).toEqual({});
});

test('a row of an erased user takes a known device from its earlier user, and brings nothing of the erased one', async () => {
  const app = await createApp();
  const row = rowOf('bea', { name: 'Bea' });
  await importRows(app, [row, rowOf('ana', {})]);
  await app.delete(userPath(app, 'ana'));

  await importRows(app, [{ ...row, ...later, external_user_id: 'ana', tags: '{"name": "Ana"}' }]);
  const { external_user_id, tags } = await playerOf(app, row);
  expect([external_user_id, tags]).toEqual([null, {}]);
  expect((await app.get(userPath(app, 'ana'))).status).toBe(404);
});
