import {
  addDevice,
  addDevices,
  createApp,
  deliveryOf,
  sendAndSettle,
  to,
  toEveryone,
} from '../support/index.ts';

async function pushesOf(app, fields) {
  const { id } = await sendAndSettle(app, fields);
  const pushes = await app.sandbox.pushes({ notificationId: id });
  return Object.assign((device) => pushes.find((push) => push.playerId === device.id), { id });
}
const alertOf = (push) => push.payload.aps.alert;

test('each device gets its exact language, its base language, English, or else the first given', async () => {
  const app = await createApp();
  const languages = ['pt-BR', 'pt_PT', 'zh-Hant-TW', 'de', null];
  const devices = await addDevices(app, 5, {}, (index) => ({ language: languages[index] }));
  const bodies = async (contents) =>
    devices.map(await pushesOf(app, { ...toEveryone, contents })).map((push) => alertOf(push).body);

  expect(await bodies({ pt: 'Olá', 'pt-br': 'Oi', 'zh-Hant': '哈囉', en: 'Hi', de: null })).toEqual([
    'Oi',
    'Olá',
    '哈囉',
    'Hi',
    'Hi',
  ]);
  expect(await bodies({ 'zh-Hant': '哈囉', pt: 'Olá' })).toEqual(['Olá', 'Olá', '哈囉', '哈囉', '哈囉']);
});

test('content reaches each provider in its own form, with the id and the proof', async () => {
  const app = await createApp();
  const ios = await addDevice(app);
  const drawing = await addDevice(app, { platform: 'android' });
  const plain = await addDevice(app, { platform: 'android' }, { android_delivery: 'notification' });
  const web = await addDevice(app, { platform: 'web' });
  const pushTo = await pushesOf(app, {
    ...to(ios, drawing, plain, web),
    headings: { en: 'Title' },
    subtitle: { en: 'Sub' },
    contents: { en: 'Say "hi" \\ <b>' },
    data: { order: 7 },
    url: 'https://shop.example/7',
    big_picture: 'https://shop.example/7.png',
    ios_attachments: { photo: 'https://shop.example/7.jpg' },
    ios_badgeType: 'SetTo',
    ios_badgeCount: 0,
    ios_sound: 'ding.wav',
    android_channel_id: 'orders',
    ttl: 600,
  });
  const ours = { pm_msg_id: pushTo.id, pm_rcpt: expect.stringMatching(/^[\w-]{22}$/) };
  const body = 'Say "hi" \\ <b>';

  expect(pushTo(ios).headers['apns-collapse-id']).toBe(pushTo.id);
  expect(pushTo(ios).payload).toMatchObject({
    ...ours,
    order: 7,
    pm_attachments: { photo: 'https://shop.example/7.jpg' },
    aps: {
      alert: { title: 'Title', subtitle: 'Sub', body },
      badge: 0,
      sound: 'ding.wav',
      'mutable-content': 1,
    },
  });
  expect(pushTo(plain).payload.message).toMatchObject({
    data: { ...ours, order: '7', pm_big_picture: 'https://shop.example/7.png' },
    notification: { title: 'Title', body },
    android: {
      ttl: expect.stringMatching(/^(600|5\d\d)s$/),
      notification: { tag: pushTo.id, channel_id: 'orders' },
    },
  });
  expect(pushTo(drawing).payload.message).not.toHaveProperty('notification');
  expect(pushTo(drawing).payload.message.data).toMatchObject({ ...ours, pmx_title: 'Title', pmx_body: body });
  expect(pushTo(web).payload).toMatchObject({ ...ours, body, url: 'https://shop.example/7', tag: pushTo.id });
  expect(new Set([ios, drawing, plain, web].map((device) => pushTo(device).proof)).size).toBe(4);
});

describe('content that no device could get is refused now', () => {
  let app;
  beforeAll(async () => {
    app = await createApp();
    await addDevice(app);
  });

  test.each([
    ['contents', { contents: undefined }],
    ['contents', { contents: { en: '' } }],
    ['contents', { contents: 'Hello' }],
    ['contents', { contents: { en: 'Short', ja: '語'.repeat(1400) } }],
    ['data', { data: { blob: 'x'.repeat(4100) } }],
    ['data', { data: { aps: {} } }],
    ['data', { data: { pm_rcpt: 'forged' } }],
    ['data', { data: { from: 'me' } }],
    ['collapse_id', { collapse_id: 'é'.repeat(33) }],
    [
      'contents.en',
      { contents: { en: '{% assign a = (1..20000) %}{{ a | find_exp: "x", "a contains 0" }}' } },
    ],
    [
      'contents.en',
      {
        contents: {
          en: '{% assign a = (1..2) %}{% for i in (1..60) %}{% assign a = a | push: a %}{% endfor %}{{ a }}',
        },
      },
    ],
    ['ttl', { ttl: 2_419_201 }],
    ['template_id', { template_id: '0198e7c4-77a1-7bd2-b0f1-6b1d3f2a9c40' }],
    ['contents.en', { contents: { en: '{% if %}' } }],
    ['contents.en', { contents: { en: '{{ name | no_such_filter }}' } }],
    ['contents.en', { contents: { en: "{% include 'package.json' %}" } }],
    ['contents.en', { contents: { en: '{% for i in (1..999999999) %}x{% endfor %}' } }],
    [
      'contents.en',
      {
        contents: { en: '{% for i in (1..400) %}{% for j in (1..400) %}{% endfor %}{% endfor %}'.repeat(9) },
      },
    ],
    [
      'contents.en',
      {
        contents: {
          en: '{% assign a = "x" %}{% for i in (1..40) %}{% capture a %}{{ a }}{{ a }}{% endcapture %}{% endfor %}',
        },
      },
    ],
  ])('%s (%#)', async (field, fields) => {
    const { status, body } = await app.post('/notifications', {
      ...toEveryone,
      contents: { en: 'Hi' },
      ...fields,
    });
    expect([status, body.explain?.field]).toEqual([400, field]);
  });
});

test('Liquid is rendered for each device, and a tag stays text', async () => {
  const app = await createApp();
  const tags = [
    { name: 'ana', points: '120' },
    { name: '{{ message.custom_data.code }}', message: 'forged' },
    {},
  ];
  const devices = await addDevices(app, 3, {}, (index) => ({ tags: tags[index] }));
  const pushTo = await pushesOf(app, {
    ...toEveryone,
    headings: { en: 'Code {{ message.custom_data.code }}' },
    contents: {
      en: "Hi {{ name | default: 'there' }}{% if points > 100 %}, VIP{% endif %}{{ constructor }}",
    },
    custom_data: { code: 'A7' },
  });
  expect(devices.map((device) => alertOf(pushTo(device)))).toEqual([
    { title: 'Code A7', body: 'Hi ana, VIP' },
    { title: 'Code A7', body: 'Hi {{ message.custom_data.code }}' },
    { title: 'Code A7', body: 'Hi there' },
  ]);
});

test('a tag hides no variable of ours, and keeps its name where the text uses none', async () => {
  const app = await createApp();
  const device = await addDevice(app, {}, { tags: { subscription: 'gold' } });
  const bodyOf = async (en) =>
    alertOf((await pushesOf(app, { ...to(device), contents: { en } }))(device)).body;
  expect(await bodyOf('{{ subscription.id }} {{ user.tags.subscription }}')).toBe(`${device.id} gold`);
  expect(await bodyOf('{{ subscription }}')).toBe('gold');
});

test('a rendering that grows too long is cut between characters; one that fails costs only its device', async () => {
  const app = await createApp();
  const family = '👩‍👩‍👧';
  const long = await addDevice(app, {}, { tags: { text: family.repeat(200), times: 3 } });
  const runaway = await addDevice(app, {}, { tags: { text: 'x', times: 999_999_999 } });
  const empty = await addDevice(app);
  const pushTo = await pushesOf(app, {
    ...toEveryone,
    contents: { en: '{% for i in (1..times) %}{{ text }}{% endfor %}' },
  });

  expect(pushTo(long).accepted).toBe(true);
  expect(alertOf(pushTo(long)).body).toMatch(new RegExp(`^(${family}){100,}…$`, 'u'));
  for (const device of [runaway, empty]) {
    expect(await deliveryOf(app, pushTo.id, device)).toMatchObject({
      status: 'errored',
      reason: 'template_error',
    });
  }
});

test("a template gives the content, and the send's own fields win", async () => {
  const app = await createApp();
  const device = await addDevice(app, {}, { tags: { name: 'Ana' } });
  const { body: template } = await app.post('/templates', {
    name: 'Welcome',
    headings: { en: 'Old' },
    contents: { en: 'Hi {{ name }}' },
  });
  const path = `/templates/${template.id}`;
  expect((await app.patch(path, { contents: { en: '{% nonsense %}' } })).status).toBe(400);
  await app.patch(path, { subtitle: { en: 'New' } });

  const pushTo = await pushesOf(app, {
    ...to(device),
    template_id: template.id,
    contents: undefined,
    headings: { en: 'Mine' },
  });
  expect(alertOf(pushTo(device))).toEqual({ title: 'Mine', subtitle: 'New', body: 'Hi Ana' });
  expect((await app.get('/templates')).body).toMatchObject({
    total_count: 1,
    templates: [{ name: 'Welcome' }],
  });
  expect((await (await createApp()).get(path)).status).toBe(404);
  await app.delete(path);
  expect((await app.get(path)).status).toBe(404);
});
