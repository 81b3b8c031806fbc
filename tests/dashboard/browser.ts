import { afterEach, expect } from '@jest/globals';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { findChromium, onCleanup } from '../support/index.ts';

const browser = await chromium.launch({
  executablePath: await findChromium(),
  // No name resolves, so the browser reaches nothing but the stack on loopback.
  args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
});
onCleanup(() => browser.close());

const faults = [];

afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  expect(faults.splice(0)).toEqual([]);
});

/** A page at `path`, signed in if there is a `token`. A script error or a breach of the policy fails the test. */
export async function openPage(stack, path, { token, ...options } = {}) {
  const localStorage = token ? [{ name: 'pushmesh.token', value: token }] : [];
  const context = await browser.newContext({
    baseURL: stack.apiUrl,
    storageState: { cookies: [], origins: [{ origin: stack.apiUrl, localStorage }] },
    reducedMotion: 'reduce',
    ...options,
  });
  context.setDefaultTimeout(45_000);
  const page = await context.newPage();
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      faults.push(message.text());
  });
  await page.goto(path);
  return page;
}

export const openApp = (app, operator, path = '', options = {}) =>
  openPage(app.stack, `/apps/${app.id}${path}`, { token: operator.token, ...options });

export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const field = (within, label) =>
  within.getByLabel(label, { exact: true }).and(within.locator('input, textarea, select'));
export const card = (page, name) => page.getByRole('region', { name, exact: true });
export const dialog = (page) => page.getByRole('dialog').last();
export const see = (within, text) => within.getByText(text).first().waitFor();

export async function fill(within, values) {
  for (const [label, value] of Object.entries(values)) await field(within, label).fill(value);
}

/** Goes to a path without loading the page anew, and waits until it has all that it reads. */
export async function visit(page, path) {
  await page.evaluate((to) => history.pushState(null, '', to), path);
  await page.waitForFunction(() => document.querySelector('h1') && !document.querySelector('.loading'));
}

/** What axe rates serious or critical on the page as it is. */
export async function seriousViolations(page, options = {}) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const run = { preload: false, resultTypes: ['violations'], ...options };
  const { violations } = await page.evaluate((given) => window.axe.run(given), run);
  return violations
    .filter(({ impact }) => ['serious', 'critical'].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id} at ${page.url()}: ${html}`));
}
