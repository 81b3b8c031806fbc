import { addMessage, countsOf } from '../inapp/support.ts';
import { createApp } from '../support/index.ts';
import { registeredPhone } from './support.ts';

async function phoneWithScreen(app) {
  const shown = [];
  const showInApp = (message, actions) => shown.push({ ...message, ...actions });
  return { shown, ...(await registeredPhone(app, { showInApp })) };
}

test('a kept message shows offline, within its limit, and is counted later', async () => {
  const app = await createApp();
  const buttons = [{ id: 'go', text: { en: 'Go' } }];
  const message = await addMessage(app, { triggers: ['cart'], max_displays: 2, buttons });
  const { phone, network, shown } = await phoneWithScreen(app);
  expect(shown).toEqual([]);

  network.fault = 'offline';
  expect(await phone.launch().trigger('cart')).toBe(true);
  await shown[0].click('go');
  await shown[0].dismiss();
  expect(await phone.launch().trigger('cart')).toBe(true);
  await shown[1].dismiss();
  expect(await phone.launch().trigger('cart')).toBe(false);

  network.fault = undefined;
  await phone.sdk.flush();
  expect(await countsOf(app, message)).toEqual({
    impressions: 2,
    clicks: 1,
    dismissals: 1,
    clicks_by_button: { go: 1 },
  });
});

test('one message shows at a time, and each keeps its interval and its end', async () => {
  const app = await createApp();
  const daily = { max_displays: null, min_interval_seconds: 86_400 };
  await addMessage(app, { contents: { en: 'Older' }, ...daily });
  await addMessage(app, { contents: { en: 'Newer' }, ...daily, ends_at: '2999-01-01' });
  const { phone, network, shown } = await phoneWithScreen(app);
  async function showAll() {
    do await shown.at(-1).dismiss();
    while (await phone.sdk.trigger('app_open'));
    return shown.map(({ body }) => body);
  }
  expect(await phone.sdk.trigger('app_open')).toBe(false);
  expect(await showAll()).toEqual(['Newer', 'Older']);

  network.fault = 'offline';
  phone.backdate((state) => {
    for (const each of state.shown) each.at -= 86_400_000;
    state.bundle.messages[0].ends_at = '2020-01-01T00:00:00.000Z';
  });
  phone.launch();
  expect(await showAll()).toEqual(['Newer', 'Older', 'Older']);
});

test('a tag set just before a trigger already counts, and idle triggers make no request', async () => {
  const app = await createApp();
  const filters = [{ field: 'tag', key: 'plan', relation: '=', value: 'pro' }];
  await addMessage(app, { triggers: ['upgraded'], filters });
  const { phone, network } = await phoneWithScreen(app);
  network.requests.length = 0;
  expect(await phone.sdk.trigger('upgraded')).toBe(false);
  expect(network.requests).toEqual([]);
  void phone.sdk.setTags({ plan: 'pro' });
  expect(await Promise.all(['other', 'upgraded'].map(phone.sdk.trigger))).toEqual([false, true]);
});
