import { addMessage, countsOf } from '../inapp/support.ts';
import { accessibilityFaults } from '../support/chromium.ts';
import { createApp, eventually, waitFor } from '../support/index.ts';
import { subscriber } from './support.ts';

const button = (id, url) => ({ id, text: { en: id }, url });
const expectCounts = (app, message, counts) =>
  eventually(async () => expect(await countsOf(app, message)).toMatchObject(counts));

test('a message shows, keeps to its limit, and the next visit gets a 304', async () => {
  const app = await createApp();
  const { page, problems } = await subscriber(app);
  // Triggers take turns, so this one ends after the page's own.
  const showsAnother = () => page.evaluate(() => pushmesh.trigger('app_open'));
  await showsAnother();
  const message = await addMessage(app, { max_displays: 2 });
  const statuses = [];
  page.on(
    'response',
    (response) => response.url().includes('/inapp/pending') && statuses.push(response.status()),
  );

  for (const dismissals of [1, 2]) {
    await page.reload();
    await page.getByRole('dialog', { name: 'Hello' }).getByRole('button', { name: 'Close' }).click();
    await expectCounts(app, message, { impressions: dismissals, dismissals });
  }
  expect(await showsAnother()).toBe(false);

  statuses.length = 0;
  await page.reload();
  await waitFor(() => statuses.length > 0);
  expect(await showsAnother()).toBe(false);
  expect(statuses).toEqual([304]);
  expect(await page.getByRole('dialog').count()).toBe(0);
  expect(await countsOf(app, message)).toMatchObject({ impressions: 2 });
  expect(problems).toEqual([]);
});

test('markup in a message stays text, and a button opens only an http(s) link', async () => {
  const app = await createApp();
  const markup = '<img src=x onerror="window.ran=1"><b>&amp;</b>';
  const message = await addMessage(app, {
    headings: { en: markup },
    contents: { en: markup },
    buttons: [
      { id: 'script', text: { en: markup }, url: 'javascript:window.ran=1' },
      button('Sale', '/sale'),
    ],
    triggers: ['open'],
    max_displays: null,
  });
  const { page, url } = await subscriber(app, { bypassCSP: true });
  const dialog = page.getByRole('dialog');
  const trigger = () => page.evaluate(() => pushmesh.trigger('open'));

  await trigger();
  await dialog.waitFor();
  expect(await dialog.locator('h2, p, button').allTextContents()).toEqual([
    markup,
    markup,
    markup,
    'Sale',
    '×',
  ]);
  expect(await dialog.locator('img, b').count()).toBe(0);
  await dialog.getByRole('button').first().click();
  await expectCounts(app, message, { clicks: 1 });

  await trigger();
  await dialog.waitFor();
  expect(await page.evaluate(() => window.ran)).toBeUndefined();
  await dialog.getByRole('button', { name: 'Sale' }).click();
  await page.waitForURL(`${url}/sale`);
  await expectCounts(app, message, { impressions: 2, clicks_by_button: { script: 1, Sale: 1 } });
});

test.each([
  ['modal', 'light', 'pushmesh-message'],
  ['banner', 'dark', 'input'],
])(
  'a %s passes axe in %s, works by keyboard, and leaves the focus where it was',
  async (layout, colorScheme, focused) => {
    const app = await createApp();
    const buttons = [button('Yes'), button('No')];
    const message = await addMessage(app, { layout, headings: { en: 'Sale' }, buttons, triggers: ['open'] });
    const { page } = await subscriber(app, { colorScheme });
    const focus = () => page.evaluate(() => document.activeElement.localName);
    await page.getByLabel('Search').focus();
    await page.evaluate(() => pushmesh.trigger('open'));
    await page.getByRole('dialog', { name: 'Sale' }).waitFor();
    expect(await focus()).toBe(focused);
    expect(await accessibilityFaults(page)).toEqual([]);

    if (layout === 'banner') await page.keyboard.press('Tab');
    await page.keyboard.press('Escape');
    await expectCounts(app, message, { dismissals: 1, clicks: 0 });
    expect(await focus()).toBe('input');
  },
);
