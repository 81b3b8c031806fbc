import { userPath, userTags } from '../people/support.ts';
import { hashOf, startNetwork } from '../sdk/support.ts';
import { createApp, eventually, send, to, waitFor } from '../support/index.ts';
import { subscriber } from './support.ts';

/** What a site does on each page for somebody who is signed in. */
const greetAna = (app, page) =>
  page.evaluate(
    async (hash) => {
      await pushmesh.login('ana', hash);
      await pushmesh.setTags({ theme: 'dark' });
      await pushmesh.setUserTags({ plan: 'pro' });
      await pushmesh.flush();
    },
    hashOf(app, 'ana'),
  );

test("the secret crosses origins with a user's tags, and stays out of receipts", async () => {
  const app = await createApp();
  const network = await startNetwork(app);
  const visitor = await subscriber(app, { apiUrl: network.url });
  await greetAna(app, visitor.page);
  expect(await userTags(app, 'ana')).toEqual({ plan: 'pro' });

  await visitor.deliver(await visitor.payloadOf(await send(app, to(visitor))));
  const receipt = await waitFor(() =>
    network.requests.find(({ path, status }) => path === '/receipts' && status === 200),
  );
  expect(receipt.headers).not.toHaveProperty('x-pm-device-secret');
  expect(visitor.problems).toEqual([]);
});

test.each([
  ['a page load', ({ page }) => page.reload()],
  ["the worker's new subscription", (visitor) => visitor.replaceSubscription()],
])('a person stays erased through %s and a second tab, until they subscribe', async (_, comeBack) => {
  const app = await createApp();
  const visitor = await subscriber(app);
  const { page, context, url } = visitor;
  const players = async () => (await app.get('/players')).body.players;
  await greetAna(app, page);
  await page.evaluate(() => pushmesh.unsubscribe().then(pushmesh.flush));
  await app.delete(userPath(app, 'ana'));

  await comeBack(visitor);
  await eventually(async () =>
    expect(await page.evaluate(() => pushmesh.status())).toMatchObject({ erased: true, userId: null }),
  );
  const secondTab = await context.newPage();
  await secondTab.goto(url);
  await page.reload();
  await visitor.replaceSubscription();
  for (const tab of [page, secondTab]) await greetAna(app, tab);
  expect(await players()).toEqual([]);
  expect((await app.get(userPath(app, 'ana'))).status).toBe(404);

  expect(await page.evaluate(() => pushmesh.subscribe())).toBe(true);
  expect(await players()).toMatchObject([{ external_user_id: null, notification_types: 1 }]);
  expect((await players())[0].tags).toEqual({});
  expect(visitor.problems).toEqual([]);
});

test('one click subscribes a browser that has not yet heard of its erasure', async () => {
  const app = await createApp();
  const { page } = await subscriber(app);
  await greetAna(app, page);
  await app.delete(userPath(app, 'ana'));
  expect(await page.evaluate(() => pushmesh.subscribe())).toBe(true);
  expect((await app.get('/players')).body.players).toMatchObject([{ external_user_id: null }]);
});
