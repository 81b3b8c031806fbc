import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { addDevice, addDevices, createApp, eventually } from '../support/index.ts';
import { addMessage, pending, pendingTexts, report } from './support.ts';

const vip = [{ field: 'tag', key: 'plan', relation: '=', value: 'vip' }];

test('a device gets its messages in its language, and nothing about their audience', async () => {
  const app = await createApp();
  const devices = await addDevices(app, 3, {}, (index) => ({ language: ['pt-BR', 'ja', 'pt_PT'][index] }));
  const { id } = await addMessage(app, {
    layout: 'modal',
    headings: { en: 'Sale' },
    contents: { pt: 'Olá <b>', en: 'Hello', 'pt-PT': 'Viva' },
    image_url: 'https://shop.example/sale.png',
    buttons: [{ id: 'go', text: { en: 'Go', pt: 'Ir' }, url: 'shop://sale' }],
    triggers: ['cart'],
  });
  const answers = await Promise.all(devices.map((device) => pending(app, device)));
  expect(answers.map(({ body }) => body.messages[0].body)).toEqual(['Olá <b>', 'Hello', 'Viva']);
  expect(answers[0].body).toEqual({
    etag: answers[0].headers.etag,
    messages: [
      {
        id,
        layout: 'modal',
        title: 'Sale',
        body: 'Olá <b>',
        image_url: 'https://shop.example/sale.png',
        buttons: [{ id: 'go', text: 'Ir', url: 'shop://sale' }],
        triggers: ['cart'],
        max_displays: 1,
        min_interval_seconds: 0,
        ends_at: null,
      },
    ],
  });
});

test('a tag that still holds gets an empty 304, as a browser or a proxy would present it', async () => {
  const app = await createApp();
  const device = await addDevice(app);
  const { etag } = (await pending(app, device)).body;
  expect(etag).toMatch(/^"[\w-]+"$/);
  for (const given of [etag, `W/${etag}`, `"old", ${etag}`]) {
    const answer = await pending(app, device, { 'if-none-match': given, 'cache-control': 'no-cache' });
    expect(answer).toMatchObject({ status: 304, text: '', headers: { etag } });
    expect(answer.headers['x-pm-request-id']).toBeDefined();
  }
  await addMessage(app);
  expect((await pending(app, device, { 'if-none-match': etag })).body.messages).toHaveLength(1);
});

test("an unknown device, or another app's, is a 404", async () => {
  const [app, other] = [await createApp(), await createApp()];
  expect((await pending(app, { id: randomUUID() })).status).toBe(404);
  expect((await pending(app, await addDevice(other))).status).toBe(404);
  expect((await app.keyless.get('/inapp/pending', { query: { app_id: app.id } })).status).toBe(400);
});

test('audiences are those of sends, and also take in devices that refuse pushes', async () => {
  const app = await createApp();
  await app.post(`/apps/${app.id}/segments`, { name: 'VIP', filters: vip });
  const audiences = {
    all: {},
    android: { isAndroid: true },
    filter: { filters: vip },
    segment: { included_segments: ['VIP'] },
    plain: { excluded_segments: ['VIP'] },
    subscribed: { included_segments: ['Subscribed Users'] },
    muted: { excluded_segments: ['Subscribed Users'] },
  };
  for (const [en, audience] of Object.entries(audiences)) {
    await addMessage(app, { contents: { en }, ...audience });
  }
  const plain = await addDevice(app, { platform: 'android' });
  const mutedVip = await addDevice(app, {}, { tags: { plan: 'vip' }, notification_types: 0 });

  expect(await pendingTexts(app, plain)).toEqual(['all', 'android', 'plain', 'subscribed']);
  expect(await pendingTexts(app, mutedVip)).toEqual(['all', 'filter', 'muted', 'segment']);
});

test('a message is handed out only between its start and its end', async () => {
  const app = await createApp();
  const device = await addDevice(app);
  const { id } = await addMessage(app, { starts_at: '2998-01-01', ends_at: '2999-01-01' });
  expect(await pendingTexts(app, device)).toEqual([]);
  await app.sql`UPDATE inapp_messages SET starts_at = now() - interval '1 hour' WHERE id = ${id}::uuid`;
  await eventually(async () => expect(await pendingTexts(app, device)).toEqual(['Hello']));
  await app.patch(`/inapp/messages/${id}`, { ends_at: new Date(Date.now() - 1000) });
  expect(await pendingTexts(app, device)).toEqual([]);
});

test('an app at its limits is still answered, and one message more is refused', async () => {
  const app = await createApp();
  const device = await addDevice(app, {}, { tags: { joined: 1 } });
  const filters = Array(200).fill({ field: 'tag', key: 'joined', relation: 'time_elapsed_gt', value: 60 });
  for (let count = 0; count < 10; count++) await addMessage(app, { filters });
  const refused = await app.post('/inapp/messages', { name: 'More', contents: { en: 'Hi' }, filters: vip });
  expect(refused).toMatchObject({ status: 409, body: { explain: { code: 'too_many_messages' } } });
  await addMessage(app, { filters, paused: true });
  expect(await pendingTexts(app, device)).toHaveLength(10);
});

test('the tag changes exactly when the bundle does', async () => {
  const app = await createApp();
  const [device, neighbour] = await addDevices(app, 2);
  const messages = [
    await addMessage(app, { max_displays: 3 }),
    await addMessage(app, { filters: vip, max_displays: null }),
  ];
  const edit = (fields) => (message) => app.patch(`/inapp/messages/${message.id}`, fields);
  const change = (fields) => () => app.put(`/players/${device.id}`, fields);
  const steps = [
    ...[true, false].map((paused) => edit({ paused })),
    ...['Oi', 'Olá'].map((pt) => edit({ contents: { en: 'Hello', pt } })),
    edit({ name: 'Renamed' }),
    ...['pt', 'en'].map((language) => change({ language })),
    ...['vip', 'free'].map((plan) => change({ tags: { plan } })),
    ...[device, neighbour].map((by) => (message) => report(app, by, message, { display_id: randomUUID() })),
  ];
  let before = (await pending(app, device)).body;
  const seen = new Set();
  const script = fc.tuple(fc.constantFrom(...steps), fc.constantFrom(...messages));
  for (const [step, message] of fc.sample(script, { seed: 5, numRuns: 80 })) {
    expect((await step(message)).status).toBe(200);
    const { status } = await pending(app, device, { 'if-none-match': before.etag });
    const after = (await pending(app, device)).body;
    expect(status).toBe(isDeepStrictEqual(after.messages, before.messages) ? 304 : 200);
    seen.add(status);
    before = after;
  }
  expect(seen.size).toBe(2);
});
