import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { addDevice, createApp, sendAndSettle, to } from '../support/index.ts';
import { devicesOf, exported, importRows, newToken, playerOf, versionsOf } from './support.ts';

const later = { last_active: '2024-08-01 00:00:00' };
const fromDevice = (app, { id }, fields, options = {}) =>
  app.keyless.put(`/players/${id}`, { app_id: app.id, ...fields }, options);
const register = async (app, { identifier }, fields = {}) =>
  (await app.keyless.post('/players', { app_id: app.id, identifier, device_type: 0, ...fields })).body;

test('no import undoes what a device has said since', async () => {
  const app = await createApp({ identity_verification: false });
  const said = [
    [{}, { notification_types: 0 }],
    [{ invalid_identifier: 't' }, { notification_types: 1 }],
    [{}, { external_user_id: null }],
    [{}, { external_user_id: 'bea' }],
    [{}, { tags: { plan: null }, language: 'de' }],
    [{}, { identifier: newToken() }],
  ];
  const rows = said.map(([fields]) => exported({ external_user_id: 'ana', ...fields }));
  await importRows(app, rows);
  for (const [index, [, fields]] of said.entries()) {
    const headers = { 'X-Pm-Device-Secret': (await register(app, rows[index])).device_secret };
    expect((await fromDevice(app, rows[index], fields, { headers })).status).toBe(200);
  }
  const [versions, devices] = [await versionsOf(app), await devicesOf(app)];

  expect(await importRows(app, rows)).toMatchObject({ unchanged: rows.length });
  expect(await versionsOf(app)).toEqual(versions);
  const { notes } = await importRows(
    app,
    rows.map((row) => ({ ...row, ...later })),
  );
  expect(await devicesOf(app)).toEqual(devices);
  expect(notes).toEqual(
    [
      [0, 'it is opted out, and no import ends an opt-out'],
      [1, 'it has allowed pushes here since'],
      [2, 'its user was changed here'],
      [3, 'its user was changed here'],
      [5, 'its token was set here'],
    ].map(([index, reason]) => ({ index, outcome: 'held_back', reason })),
  );
});

test('a login that an unproven claim has cleared stays cleared', async () => {
  const app = await createApp();
  const [imported, registered] = [
    exported({ external_user_id: 'ana' }),
    exported({ external_user_id: 'ana' }),
  ];
  await importRows(app, [imported]);
  await fromDevice(app, imported, { external_user_id: 'bea' });
  await register(app, registered, { external_user_id: 'bea' });

  await importRows(app, [imported, registered]);
  expect((await devicesOf(app)).map((device) => device.external_user_id)).toEqual([null, null]);
});

test('a dead token stays dead, also after a newer export', async () => {
  const app = await createApp();
  const [{ id, identifier }] = app.sandbox.devices(1, { appId: app.id, behaviour: 'dead' });
  const row = exported({ id, identifier, notification_types: '1' });
  await importRows(app, [row]);
  expect(await sendAndSettle(app, to(row))).toMatchObject({ failed: 1 });

  expect(await importRows(app, [row])).toMatchObject({ unchanged: 1 });
  await importRows(app, [{ ...row, ...later, language: 'de' }]);
  expect(await playerOf(app, row)).toMatchObject({
    language: 'de',
    invalid_identifier: true,
    dead_token: { reason: 'Unregistered' },
  });
});

test('a deleted or erased device comes back only when asked for', async () => {
  const app = await createApp();
  const rows = [exported(), exported({ external_user_id: 'ana' })];
  await importRows(app, rows);
  await app.delete(`/players/${rows[0].id}`);
  await app.delete(`/apps/${app.id}/users/by/external_id/ana`);

  expect((await importRows(app, rows)).notes).toMatchObject([{ outcome: 'skipped' }, { outcome: 'skipped' }]);
  expect(await devicesOf(app)).toEqual([]);
  expect(await importRows(app, rows, { restore_deleted: true })).toMatchObject({ created: 2 });
});

test('a newer export brings tokens, tags, logouts and opt-outs, and resubscribes nobody', async () => {
  const app = await createApp();
  const changes = [
    { identifier: newToken(), tags: '{"level": "2"}', ...later },
    { external_user_id: '' },
    { invalid_identifier: 't' },
    { invalid_identifier: 'f', notification_types: '1', ...later },
    { invalid_identifier: 't' },
  ];
  const old = changes.map((_, index) =>
    exported({ external_user_id: `user-${index}`, notification_types: index === 3 ? '-22' : '1' }),
  );
  await importRows(app, old);
  await register(app, old[4]);

  await importRows(
    app,
    old.map((row, index) => ({ ...row, ...changes[index] })),
  );
  expect(await importRows(app, old)).toMatchObject({ unchanged: old.length });
  const players = await Promise.all(old.map((row) => playerOf(app, row)));
  expect(players).toMatchObject([
    { identifier: changes[0].identifier, invalid_identifier: false },
    { external_user_id: null },
    { invalid_identifier: true },
    { notification_types: -22 },
    { invalid_identifier: true },
  ]);
  expect(players[0].tags).toEqual({ level: '2' });
});

test('a column that a file lacks keeps its value, and one added later is filled in', async () => {
  const app = await createApp();
  const { external_user_id: _, ...row } = exported();
  await importRows(app, [row]);
  const { id, identifier, device_type } = row;
  await importRows(app, [{ id, identifier, device_type, external_user_id: 'ana' }]);
  expect(await playerOf(app, row)).toMatchObject({
    external_user_id: 'ana',
    tags: { plan: 'pro' },
    last_active: 1_714_644_000,
  });
});

test('a device that registered here first keeps its id and its word, and gains the rest once', async () => {
  const app = await createApp();
  const row = exported({ external_user_id: 'ana', tags: '{"plan": "pro", "level": "1"}' });
  const device = await register(app, row, { language: 'de', tags: { level: '2' } });

  expect((await importRows(app, [row])).notes).toMatchObject([
    { outcome: 'duplicate', reason: expect.stringContaining(device.id) },
  ]);
  expect(await playerOf(app, device)).toMatchObject({
    external_user_id: 'ana',
    language: 'de',
    tags: { plan: 'pro', level: '2' },
    created_at: 1_672_628_645,
  });
  await fromDevice(app, device, { tags: { plan: null } });
  await importRows(app, [row]);
  expect((await playerOf(app, device)).tags).toEqual({ level: '2' });
});

test('an opt-out reaches a device that registered here first, unless it has allowed pushes since', async () => {
  const app = await createApp();
  const devices = [await addDevice(app), await addDevice(app, {}, { notification_types: 1 })];
  await importRows(
    app,
    devices.map(({ identifier }) => exported({ identifier, invalid_identifier: 't' })),
  );
  expect(await Promise.all(devices.map((device) => playerOf(app, device)))).toMatchObject([
    { invalid_identifier: true },
    { invalid_identifier: false },
  ]);
});

test('rows that share a token become the most recently active one, opted out if any was, however they are batched', async () => {
  const rowShape = fc.record({
    token: fc.nat(3),
    day: fc.integer({ min: 1, max: 4 }),
    hasUser: fc.boolean(),
    optedOut: fc.nat(5).map((draw) => draw === 0),
  });
  const app = await createApp();
  await fc.assert(
    fc.asyncProperty(
      fc.array(rowShape, { minLength: 2, maxLength: 14 }),
      fc.integer({ min: 1, max: 14 }),
      async (shapes, size) => {
        const tokens = [0, 1, 2, 3].map(newToken);
        const rows = shapes.map(({ token, day, hasUser, optedOut }, index) =>
          exported({
            identifier: index % 2 ? tokens[token] : tokens[token].toUpperCase(),
            last_active: `2024-05-0${day}`,
            external_user_id: hasUser ? randomUUID() : '',
            invalid_identifier: optedOut ? 't' : 'f',
            tags: JSON.stringify({ [index]: 'x' }),
          }),
        );
        for (let start = 0; start < rows.length; start += size)
          await importRows(app, rows.slice(start, start + size));

        const devices = await devicesOf(app);
        for (const [token, group] of Map.groupBy(rows, (row) => row.identifier.toLowerCase())) {
          const winner = group.reduce((best, row) => (row.last_active > best.last_active ? row : best));
          const device = devices.find((each) => each.token.toLowerCase() === token);
          expect([device.id, device.external_user_id ?? '', device.tags, device.subscribed]).toEqual([
            winner.id,
            winner.external_user_id,
            JSON.parse(winner.tags),
            group.every((row) => row.invalid_identifier === 'f'),
          ]);
        }
        const versions = await versionsOf(app);
        await importRows(app, rows);
        expect(await versionsOf(app)).toEqual(versions);
      },
    ),
    { seed: 4, numRuns: 30 },
  );
});

test('one request may give a device a hundred tokens, or a token a hundred ids', async () => {
  const app = await createApp();
  const [id, identifier] = [randomUUID(), newToken()];
  const rows = Array.from({ length: 200 }, (_, index) =>
    exported({ ...(index % 2 ? { id } : { identifier }), last_active: String(1_700_000_000 + index) }),
  );
  await importRows(app, rows);
  expect((await devicesOf(app)).map((device) => [device.id, device.token])).toEqual(
    expect.arrayContaining(rows.slice(-2).map((row) => [row.id, row.identifier])),
  );
  expect((await app.get('/players')).body.total_count).toBe(2);
});

test('numbers and times are read as spreadsheets write them, and refused where they could be two', async () => {
  const app = await createApp();
  const rows = [
    ['-10,800', '2024/05/02 10:00:00'],
    ['−10.800', '2.5.24 10:00'],
    ['(10 800)', '45414.4166666667'],
    ['10800-', '1714644000000'],
    ['-10800.0', '2024-05-02T07:00:00-03:00'],
    ['-1.08E+04', '2024-05-02 10:00:00 UTC'],
    ['－１０８００', '２０２４－０５－０２　１０：００：００'],
    ['-10800', '2024-05-02 １０:00:00'],
    ['3.000', '1714644000'],
    ['1.5', '1714644000'],
    ['0', '05/02/2024'],
  ].map(([timezone, last_active]) => exported({ timezone, last_active }));

  expect((await importRows(app, rows)).notes.map(({ index }) => index)).toEqual([8, 9, 10]);
  for (const row of rows.slice(0, 8))
    expect(await playerOf(app, row)).toMatchObject({ timezone: -10_800, last_active: 1_714_644_000 });
});

test('a date needs no order where only one fits, and a refusal says what is wrong with it', async () => {
  const app = await createApp();
  const readable = [
    ['23/11/2024', '2024-11-23'],
    ['11/23/24', '2024-11-23'],
    ['1-23-2024', '2024-01-23'],
    ['11.23.2024', '2024-11-23'],
    ['05/5/2024', '2024-05-05'],
    ['2024-5-2', '2024-05-02'],
  ];
  const rows = readable.map(([last_active]) => exported({ last_active }));
  await importRows(app, rows);
  const players = await Promise.all(rows.map((row) => playerOf(app, row)));
  expect(players.map(({ last_active }) => last_active * 1000)).toEqual(
    readable.map(([, day]) => Date.parse(day)),
  );

  const reasonFor = async (fields, options) =>
    (await importRows(app, [exported(fields)], options)).notes[0].reason;
  expect(await reasonFor({ last_active: '23/11/24' })).toContain('more than one date');
  expect(await reasonFor({ last_active: '23/13/2024' })).toContain('has no month');
  expect(await reasonFor({ last_active: '23/11/2024' }, { date_order: 'mdy' })).toContain('date order mdy');
  expect(await reasonFor({ device_type: '１１' })).toBe('device_type 11 is an email address');
});

test('known and retired devices are found among many new ones', async () => {
  const app = await createApp();
  const [known, moved, deleted] = [exported(), exported(), exported()];
  await importRows(app, [known, moved, deleted]);
  await app.delete(`/players/${deleted.id}`);

  const fresh = Array.from({ length: 30 }, () => exported());
  const rows = [
    ...fresh,
    { ...known, invalid_identifier: 't' },
    { ...moved, identifier: newToken(), ...later },
    deleted,
  ];
  expect(await importRows(app, rows)).toMatchObject({
    created: 30,
    updated: 2,
    notes: [{ index: 32, outcome: 'skipped' }],
  });
});

test('any text is stored as it is', async () => {
  const app = await createApp();
  const text = fc.oneof(
    fc.string({ unit: fc.constantFrom('"', '\\', ',', '{', '}', ' ', 'NULL', '$', '\n', '\x01', 'é', '😀') }),
    fc.string({ unit: 'grapheme' }),
  );
  const texts = fc
    .sample(text, { seed: 4, numRuns: 200 })
    .filter((each) => each.trim() && !each.startsWith("'"));
  const rows = [...texts, 'NULL'].map((each) =>
    exported({ device_model: each, tags: JSON.stringify({ [`key ${each}`]: each }) }),
  );
  await importRows(app, rows);
  const stored = new Map((await devicesOf(app)).map(({ id, model, tags }) => [id, [model, tags]]));
  expect(rows.map(({ id }) => stored.get(id))).toEqual(
    rows.map((row) => [row.device_model, JSON.parse(row.tags)]),
  );
});
