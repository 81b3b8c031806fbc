// Sends that arrive together share a template's read, a claim and a slice of Liquid's time.
import { randomUUID } from 'node:crypto';
import { addDevice, addDevices, createApp, send, settled, to } from '../support/index.ts';

const createTemplate = async (app, contents) =>
  (await app.post('/templates', { name: 'Order', contents })).body.id;
const inLanguages = (count, text) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`en-${100 + index}`, text]));

/** The text that a send's one device got, or else why the send was refused. */
async function outcomeOf(app, fields) {
  const { body } = await app.post('/notifications', fields);
  if (!body.id) return body.errors[0];
  await settled(app, body.id);
  const pushes = await app.sandbox.pushes({ notificationId: body.id });
  return pushes.map((push) => push.payload.aps.alert.body).join();
}

test('each gets its own template, data and refusal', async () => {
  const [app, other] = await Promise.all([createApp(), createApp()]);
  const device = await addDevice(app);
  const plain = await createTemplate(app, { en: 'Plain' });
  const liquid = await createTemplate(app, { en: 'Order {{ message.custom_data.order }}' });
  const [foreign, missing] = [await createTemplate(other, { en: 'Theirs' }), randomUUID()];
  const cases = [1, 2, 3, 4, 5].flatMap((order) => [
    [{ template_id: plain }, 'Plain'],
    [{ template_id: plain.toUpperCase() }, 'Plain'],
    [{ template_id: plain, contents: { en: `Own ${order}` } }, `Own ${order}`],
    [{ template_id: liquid, custom_data: { order } }, `Order ${order}`],
    [{ template_id: foreign }, `template_id: there is no template ${foreign}`],
    [{ template_id: missing }, `template_id: there is no template ${missing}`],
    [{ contents: { en: '{% if %}' } }, expect.stringMatching(/^contents\.en: /)],
  ]);
  const outcomes = await Promise.all(cases.map(([fields]) => outcomeOf(app, { ...to(device), ...fields })));
  expect(outcomes).toEqual(cases.map(([, expected]) => expected));
});

test('a send that follows a change of its template sees the change, amid other sends of it', async () => {
  const app = await createApp();
  const template_id = await createTemplate(app, { en: 'First' });
  const fields = { ...to(await addDevice(app)), template_id };
  async function outcomeAfter(change) {
    const others = Array.from({ length: 20 }, () => app.post('/notifications', fields));
    await change(`/templates/${template_id}`);
    const [outcome] = await Promise.all([outcomeOf(app, fields), ...others]);
    return outcome;
  }
  expect(await outcomeAfter((path) => app.patch(path, { contents: { en: 'Second' } }))).toBe('Second');
  expect(await outcomeAfter((path) => app.delete(path))).toMatch(/there is no template/);
});

test.each([
  ['many languages', inLanguages(100, 'Hi')],
  ['a large size', inLanguages(30, 'x'.repeat(2500))],
])('sends of a template with %s wait their turn, and all go out', async (_, translations) => {
  const app = await createApp();
  const template_id = await createTemplate(app, { ...translations, en: 'Hello' });
  const fields = { ...to(await addDevice(app, {}, { language: 'en' })), template_id };
  const outcomes = await Promise.all(Array.from({ length: 50 }, () => outcomeOf(app, fields)));
  expect(outcomes).toEqual(Array(50).fill('Hello'));
});

test('a light send does not queue behind the heavy ones of its app', async () => {
  const [app, other] = await Promise.all([createApp(), createApp()]);
  const template_id = await createTemplate(app, inLanguages(150, 'x'.repeat(2500)));
  const fields = { ...to(await addDevice(app)), dry_run: true };
  // With another app present, heavy sends run one at a time.
  await addDevice(other);
  const answered = [];
  const post = (kind, content) =>
    app.post('/notifications', { ...fields, ...content }).then(({ status }) => answered.push([kind, status]));
  const heavy = Array.from({ length: 80 }, () => post('heavy', { template_id }));
  await Promise.race(heavy);
  await Promise.all([post('light', { contents: { en: 'Your code' } }), ...heavy]);
  expect(answered.slice(0, 40)).toContainEqual(['light', 200]);
  expect(answered.filter(([, status]) => status !== 200)).toEqual([]);
});

test('a text that fails for its reader costs the sends around it nothing', async () => {
  const app = await createApp();
  const devices = await addDevices(app, 12, {}, (index) => ({ tags: { n: index % 3 ? '1' : '999999999' } }));
  const fields = {
    contents: { en: '{% for i in (1..n) %}{% endfor %}Hi' },
    send_after: new Date(Date.now() + 1000).toISOString(),
  };
  const ids = await Promise.all(devices.map((device) => send(app, { ...to(device), ...fields })));
  const notifications = await Promise.all(ids.map((id) => settled(app, id)));
  expect(notifications.map(({ successful, errored }) => [successful, errored])).toEqual(
    devices.map((_, index) => (index % 3 ? [1, 0] : [0, 1])),
  );
});
