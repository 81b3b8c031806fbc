import { createApp, waitFor } from '../support/index.ts';
import { arrivals, attempted, deliveries, flood, publish, resting, subscribe } from './support.ts';

const AN_HOUR_LATER = { 'retry-after': '3600' };

const probeNow = (app, { id }) =>
  app.sql`UPDATE endpoints SET next_probe_at = now() WHERE id = ${id}::uuid AND lease IS NULL`;
const byId = (a, b) => (a < b ? -1 : 1);
const secondsUntil = (time) => (Date.parse(time) - Date.now()) / 1000;
const loggedAttempts = async (app, endpoint) =>
  (await deliveries(app, endpoint)).flatMap(({ attempts }) => attempts);

test.concurrent('an event is retried under one id, each time freshly signed, until a 2xx', async () => {
  const app = await createApp();
  const endpoint = await subscribe(app, { format: 'mosaqo' });
  await endpoint.inbox.script({ status: 404, body: 'Who?', times: 1 });
  await endpoint.inbox.script({ fault: 'reset', times: 1 });
  await endpoint.inbox.script({ status: 202, times: 1 });
  const id = await publish(app);
  const delivery = await attempted(app, endpoint, 3);

  const requests = await arrivals(endpoint.inbox, 3);
  expect(requests.map(({ headers, verified }) => [headers['x-mosaqo-delivery'], verified])).toEqual(
    Array(3).fill([id, true]),
  );
  expect(new Set(requests.map(({ headers }) => headers['x-mosaqo-timestamp'])).size).toBe(3);
  expect(delivery).toMatchObject({
    id,
    status: 'delivered',
    nextAttemptAt: null,
    request: { url: endpoint.url, body: requests[2].body, truncated: false },
    attempts: [
      { outcome: 'refused', status: 404, response: 'Who?' },
      { outcome: 'unreachable', status: null, error: expect.stringContaining('ECONNRESET') },
      { outcome: 'delivered', status: 202 },
    ],
  });
  expect(requests[2].headers).toMatchObject(delivery.request.headers);
});

test.concurrent('what is given up is listed, and can be replayed by span or resent alone', async () => {
  const app = await createApp();
  const endpoint = await subscribe(app, { maxAttempts: 2 });
  const outage = await endpoint.inbox.script({ status: 500 });
  const ids = [await publish(app), await publish(app), await publish(app)];
  for (const [index, id] of ids.entries())
    await app.sql`UPDATE events SET created_at = ${`2026-03-0${index + 1}T00:00:00Z`} WHERE id = ${id}::uuid`;
  await resting(app, endpoint);
  const listed = async (status) => (await deliveries(app, endpoint, { status })).map(({ id }) => id).sort();
  expect(await deliveries(app, endpoint, { status: 'given_up' })).toMatchObject(
    Array(3).fill({ givenUpReason: 'attempts', attempts: [{ status: 500 }, { status: 500 }] }),
  );
  const first = (await app.get(`${endpoint.path}/deliveries`, { query: { limit: 2 } })).body;
  const rest = await deliveries(app, endpoint, { cursor: first.cursor });
  expect([...first.data, ...rest].map(({ id }) => id)).toEqual(ids.toSorted(byId).reverse());

  await outage.clear();
  await endpoint.inbox.script({ status: 500, times: 1 });
  const replay = async (span) => (await app.post(`${endpoint.path}/replay`, span)).body;
  expect((await replay({ since: '2026-03-03', until: '2026-03-02' })).explain.field).toBe('until');
  expect(await replay({ since: '2026-03-02', until: '2026-03-02T12:00:00Z' })).toEqual({ replayed: 1 });
  await resting(app, endpoint);
  expect([await listed('delivered'), await listed('pending')]).toEqual([[ids[1]], []]);

  expect(await replay()).toEqual({ replayed: 2 });
  await app.post(`${endpoint.path}/deliveries/${ids[1]}/resend`);
  await resting(app, endpoint);
  expect(await listed('delivered')).toEqual(ids.toSorted(byId));
  expect(await endpoint.inbox.counts()).toMatchObject({ distinct: 3, repeated: 1 });
});

test.concurrent('Retry-After is honoured up to an hour, and holds back no other event', async () => {
  const app = await createApp();
  const endpoint = await subscribe(app);
  await endpoint.inbox.script({ status: 429, headers: { 'retry-after': '999999' }, times: 1 });
  await publish(app);
  expect(secondsUntil((await attempted(app, endpoint, 1)).nextAttemptAt) / 3600).toBeCloseTo(1, 1);
  await flood(app, 50);
  await resting(app, endpoint, ({ pending }) => pending === 1);
  expect(await endpoint.inbox.counts()).toMatchObject({ requests: 51, distinct: 50 });
});

/** An endpoint with 60 events and an open breaker. */
async function tripped(rule = {}) {
  const app = await createApp();
  const endpoint = await subscribe(app);
  const watcher = await subscribe(app, { eventTypes: ['webhook.disabled'] });
  const outage = await endpoint.inbox.script({ status: 503, ...rule });
  await flood(app, 60);
  await resting(app, endpoint, ({ enabled }) => !enabled);
  return { app, endpoint, watcher, outage };
}

test.concurrent(
  'twenty failures open the breaker, the rest wait untried, and enabling drains them all',
  async () => {
    const { app, endpoint, watcher, outage } = await tripped({ headers: AN_HOUR_LATER });
    await publish(app);
    expect((await arrivals(watcher.inbox, 1))[0].json).toMatchObject({
      type: 'webhook.disabled',
      data: { webhookId: endpoint.id },
    });
    expect((await app.get(endpoint.path)).body).toMatchObject({
      pending: 61,
      disabledAt: expect.any(String),
    });
    expect(await loggedAttempts(app, endpoint)).toHaveLength(20);

    // The count starts again, so nineteen more failures leave it closed.
    await outage.clear();
    await endpoint.inbox.script({ status: 503, times: 19 });
    expect((await app.post(`${endpoint.path}/enable`)).body).toMatchObject({
      enabled: true,
      disabledAt: null,
    });
    await resting(app, endpoint);
    expect(await endpoint.inbox.counts()).toMatchObject({ requests: 100, distinct: 61, repeated: 0 });
    expect(await deliveries(app, watcher)).toHaveLength(1);
  },
);

test.concurrent('a new URL closes the breaker', async () => {
  const { app, endpoint } = await tripped({ headers: AN_HOUR_LATER });
  const inbox = app.sandbox.inbox();
  expect((await app.patch(endpoint.path, { url: endpoint.url })).body.enabled).toBe(false);
  expect((await app.patch(endpoint.path, { url: inbox.url })).body.enabled).toBe(true);
  await resting(app, endpoint);
  expect(await inbox.counts()).toMatchObject({ requests: 60, distinct: 60 });
});

test.concurrent(
  'probes use the least-tried event and no attempt, grow rarer, and close the breaker',
  async () => {
    const { app, endpoint, outage } = await tripped();
    const waitAfter = async (count) => {
      const probes = await waitFor(async () => {
        const found = (await loggedAttempts(app, endpoint)).filter(({ probe }) => probe);
        return found.length >= count && found;
      });
      const { nextProbeAt, disabledAt } = await resting(app, endpoint, (view) => view.nextProbeAt);
      return (
        Date.parse(nextProbeAt) - Math.max(Date.parse(disabledAt), ...probes.map(({ at }) => Date.parse(at)))
      );
    };
    const first = await waitAfter(0);
    await probeNow(app, endpoint);
    await waitAfter(1);
    await probeNow(app, endpoint);
    expect([first < 30_000, (await waitAfter(2)) >= 40_000]).toEqual([true, true]);
    const probed = (await deliveries(app, endpoint)).filter(({ attempts }) =>
      attempts.some(({ probe }) => probe),
    );
    expect(probed.slice(0, 2)).toMatchObject([
      { attempts: [{ probe: true }] },
      { attempts: [{ probe: true }] },
    ]);
    expect(
      await app.sql`SELECT sum(attempts)::int FROM webhooks_pending WHERE endpoint_id = ${endpoint.id}::uuid`,
    ).toEqual([{ sum: 20 }]);

    await outage.clear();
    await probeNow(app, endpoint);
    expect(await resting(app, endpoint)).toMatchObject({ enabled: true });
    expect(await endpoint.inbox.counts()).toMatchObject({ distinct: 60, repeated: 0 });
  },
);

test.concurrent(
  'after a day an event is given up, tried or not, and a replay starts its age afresh',
  async () => {
    const { app, endpoint, outage } = await tripped({ headers: AN_HOUR_LATER });
    const young = await publish(app);
    await app.sql`
    UPDATE webhooks_pending SET queued_at = queued_at - age, due_at = CASE WHEN attempts = 0 THEN due_at - age ELSE due_at END
    FROM (VALUES (true, interval '23 hours'), (false, interval '24 hours 1 minute')) AS ages (young, age)
    WHERE endpoint_id = ${endpoint.id}::uuid AND young = (id = ${young}::uuid)`;
    await resting(app, endpoint, ({ pending }) => pending === 1);
    expect(await deliveries(app, endpoint, { status: 'given_up' })).toMatchObject(
      Array(60).fill({ givenUpReason: 'age' }),
    );

    await outage.clear();
    expect((await app.post(`${endpoint.path}/replay`)).body).toEqual({ replayed: 60 });
    for (const { id, queuedAt } of await deliveries(app, endpoint, { status: 'pending' }))
      expect(secondsUntil(queuedAt) > -600).toBe(id !== young);
    await app.post(`${endpoint.path}/enable`);
    await resting(app, endpoint);
    expect(await endpoint.inbox.counts()).toMatchObject({ distinct: 61 });
  },
);
