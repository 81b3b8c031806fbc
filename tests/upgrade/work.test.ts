// What the release left under way is due by now, and today's workers finish it.
import { deliveryOf, eventually, send, sendAndSettle, settled, to, waitFor } from '../support/index.ts';
import { facts, startUpgraded } from './support.ts';

const { people, history, real, sharedPhone, underWay, webhooks } = facts;
let stack, appOf;
beforeAll(async () => {
  ({ stack, appOf } = await startUpgraded());
});

const pushesOf = (notificationId) => stack.sandbox.pushes({ notificationId });
const completions = (id) =>
  stack.sql`SELECT FROM events WHERE notification_id = ${id} AND type = 'notification.completed'`;

test.each([
  ['toSegments', ['anaTablet', 'anonymous', 'caioTagged', 'imported']],
  ['toDeletedSegment', ['bea', 'loggedOut']],
  ['toFilters', ['anaTablet']],
  ['toUsers', ['anaPhone', 'anaTablet']],
  ['toPlayers', ['bea']],
])('the scheduled send %s reaches %j', async (name, reached) => {
  const id = people.scheduled[name];
  expect(await settled(appOf(people), id)).toMatchObject({
    recipients: reached.length,
    successful: reached.length,
  });
  const nameOf = ({ playerId }) =>
    Object.keys(people.devices).find((key) => people.devices[key].id === playerId);
  expect((await pushesOf(id)).map(nameOf).sort()).toEqual(reached);
  expect(await completions(id)).toHaveLength(1);
});

test("a scheduled send keeps its template's text, and a cancelled one stays unsent", async () => {
  await settled(appOf(people), people.scheduled.toUsers);
  const texts = (await pushesOf(people.scheduled.toUsers)).map(({ payload }) => JSON.stringify(payload));
  expect(texts).toEqual(Array(2).fill(expect.stringContaining('Hi Ana')));
  expect(await pushesOf(people.canceled)).toEqual([]);
});

test('a retry goes out, after its first attempt', async () => {
  const app = appOf(underWay);
  expect(await settled(app, underWay.retry)).toMatchObject({ recipients: 1, successful: 1 });
  const { attempts } = await deliveryOf(app, underWay.retry, underWay.retried);
  expect(attempts.map(({ status }) => status)).toEqual(['retry', 'successful']);
});

test('a retry does not reach a phone on which somebody else has logged in', async () => {
  const { toGil, stays } = sharedPhone;
  expect(await settled(appOf(sharedPhone), toGil)).toMatchObject({
    successful: 1,
    reasons: [{ reason: 'user_changed' }],
  });
  expect(await pushesOf(toGil)).toMatchObject([{ playerId: stays.id }]);
});

test("of a killed dispatcher's chunk, only the unanswered device is sent to again", async () => {
  expect(await settled(appOf(underWay), underWay.leased)).toMatchObject({
    recipients: 2,
    successful: 2,
    platform_delivery_stats: { ios: { successful: 2 } },
  });
  expect(await pushesOf(underWay.leased)).toMatchObject([{ playerId: underWay.slow.id }]);
});

test('a half-planned campaign reaches the rest of its audience, each once', async () => {
  const id = underWay.halfPlanned;
  expect(await settled(appOf(underWay), id)).toMatchObject({ recipients: 15, successful: 15 });
  expect(await stack.sandbox.counts(id)).toMatchObject({ distinct: 11, repeated: 0 });
  expect(await completions(id)).toHaveLength(1);
});

test('held sends are tried with the stored key, and go out once it is replaced', async () => {
  const app = appOf(real);
  // This sandbox did not issue the stored key, so it refuses it as the last one did.
  const refused = await waitFor(
    async () => (await stack.sandbox.pushes({ token: real.iphone.identifier }))[0],
  );
  expect(refused).toMatchObject({ accepted: false, credential: real.apnsKeyId });
  await stack.platform.put(`/apps/${app.id}`, (await stack.sandbox.issueApns()).fields);
  for (const id of real.held) expect(await settled(app, id)).toMatchObject({ recipients: 1, successful: 1 });
});

test("earlier pushes count towards the frequency cap, and a browser's VAPID key still signs", async () => {
  const app = appOf(history);
  const { silent, browser, clicks } = history.devices;
  const id = await send(app, { ...to(silent, browser, clicks), priority: 'marketing' });
  expect(await settled(app, id)).toMatchObject({ successful: 1, reasons: [{ reason: 'capped', count: 2 }] });
  expect(await pushesOf(id)).toMatchObject([{ playerId: clicks.id }]);
  expect(await sendAndSettle(app, to(browser))).toMatchObject({ successful: 1 });
});

describe('webhooks', () => {
  const { endpoints } = webhooks;
  const pathOf = (name) => `/webhooks/${endpoints[name].id}`;
  const requestsOf = (name, count) =>
    waitFor(async () => {
      const requests = await stack.sandbox.inbox(name).requests();
      return (
        requests.length >= count &&
        requests.map((request) => ({ ...request, json: JSON.parse(request.body) }))
      );
    });
  const eventIdsOf = (requests) => requests.flatMap(({ json }) => [json].flat().map(({ id }) => id)).sort();

  test.each([
    ['retrying', 1],
    ['batched', 1],
    ['broken', 20],
  ])('the pending events of the endpoint "%s" arrive', async (name, count) => {
    expect(eventIdsOf(await requestsOf(name, count))).toEqual(endpoints[name].events.toSorted());
    await eventually(async () =>
      expect((await appOf(webhooks).get(pathOf(name))).body).toMatchObject({ enabled: true, pending: 0 }),
    );
  });

  test('events that were never tried arrive with their data', async () => {
    const bodies = (await requestsOf('untried', 2)).map(({ json }) => json);
    expect(bodies.sort((a, b) => a.type.localeCompare(b.type))).toMatchObject([
      { ...webhooks.idempotent.answer, data: { n: 1 } },
      { type: 'player.subscribed', data: { player: { player_id: webhooks.device.id } } },
    ]);
  });

  test('confirmations arrive', async () => {
    const bodies = (await requestsOf('confirmations', 3)).map(({ json }) => json);
    const receipt = { notification_id: webhooks.confirmed, player_id: webhooks.device.id };
    expect(bodies.sort((a, b) => a.evento.localeCompare(b.evento))).toMatchObject([
      { evento: 'delivery.clicked', ...receipt },
      { evento: 'delivery.received', ...receipt },
      { evento: 'notification.completed', notification_id: webhooks.confirmed, successful: 1, recipients: 1 },
    ]);
  });

  test('what was delivered or given up is sent only on request, and under the old secret', async () => {
    const app = appOf(webhooks);
    await requestsOf('broken', 20);
    for (const name of ['delivered', 'abandoned']) expect(await requestsOf(name, 0)).toEqual([]);

    await stack.sandbox.inbox('abandoned').setSecrets(endpoints.abandoned.secret);
    expect((await app.post(`${pathOf('abandoned')}/replay`, {})).body).toEqual({ replayed: 1 });
    expect(await requestsOf('abandoned', 1)).toMatchObject([
      { verified: true, json: { id: endpoints.abandoned.events[0] } },
    ]);
  });
});
