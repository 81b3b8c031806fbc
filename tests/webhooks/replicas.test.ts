import { Redis } from 'ioredis';
import { addDevice, eventually, send, startStack, to, waitFor } from '../support/index.ts';
import {
  arrivals,
  attempted,
  deliveries,
  flood,
  makeDue,
  publish,
  resting,
  startReceiver,
  subscribe,
} from './support.ts';

const stack = await startStack({
  replicas: { 'webhook-sender': 2 },
  env: { PUSHMESH_WEBHOOK_ALLOW_CIDRS: '127.0.0.1/32' },
});
const senders = ['webhook-sender', 'webhook-sender-2'].map((name) => stack.service(name));

/** A receiver that answers nothing until `release`, and everything after it. */
async function startHolding() {
  const released = Promise.withResolvers();
  const receiver = await startReceiver(async (_, response) => {
    await released.promise;
    response.end();
  });
  return { ...receiver, release: released.resolve };
}

const idsOf = ({ requests }) => requests.map(({ headers }) => headers['webhook-id']);

async function metric(name) {
  const texts = await Promise.all(senders.map(async ({ url }) => (await fetch(`${url}/metrics`)).text()));
  return texts.map((text) =>
    Number(
      text
        .split('\n')
        .find((line) => line.startsWith(name))
        ?.split(' ')[1] ?? 0,
    ),
  );
}

describe('side by side', () => {
  test.concurrent(
    'twenty endpoints hanging on backlogs delay no other, and each hang ends as one attempt',
    async () => {
      const app = await stack.createApp();
      const hanging = await startHolding();
      const hung = [];
      for (let index = 0; index < 20; index++)
        hung.push(
          await subscribe(app, { url: `${hanging.url}/${index}`, eventTypes: ['bulk'], maxInFlight: 3 }),
        );
      const healthy = await subscribe(app);
      await flood(app, 500, 'bulk');
      await waitFor(() => hanging.requests.length >= 60);
      await publish(app);
      const [{ at: arrivedAt }] = await arrivals(healthy.inbox, 1);

      const { log } = await waitFor(
        async () =>
          (
            await app.sql`SELECT log FROM webhooks_pending WHERE endpoint_id = ${hung[19].id}::uuid AND attempts = 1`
          )[0],
      );
      expect(log).toMatchObject([{ outcome: 'timeout', status: null }]);
      expect(log[0].durationMs).toBeGreaterThanOrEqual(9990);
      expect(arrivedAt).toBeLessThan(Date.parse(log[0].at) + log[0].durationMs);
      for (const { path } of hung) await app.delete(path);
      hanging.release();
    },
  );

  test.concurrent('the in-flight cap and the rate limit hold over replicas', async () => {
    const app = await stack.createApp();
    let [open, most] = [0, 0];
    const slow = await startReceiver((_, response) => {
      most = Math.max(most, ++open);
      setTimeout(() => {
        open--;
        response.end();
      }, 30);
    });
    const capped = await subscribe(app, { url: slow.url, maxInFlight: 3 });
    const paced = await subscribe(app, { maxPerSecond: 20 });
    await flood(app, 20);
    for (let count = 0; count < 20; count++) await publish(app);
    await Promise.all([resting(app, capped), resting(app, paced)]);

    expect(slow.requests).toHaveLength(40);
    expect(most).toBeLessThanOrEqual(3);
    const starts = (await deliveries(app, paced))
      .map(({ attempts }) => Date.parse(attempts[0].at))
      .sort((a, b) => a - b);
    expect(starts.at(-1) - starts[0]).toBeGreaterThanOrEqual(39 * 50 - 25);
  });

  test.concurrent.each([
    ['mosaqo', [60, 300, 1800, 10_800, 43_200]],
    ['pushmesh', [5, 30, 120, 600, 1800, 3600, 7200, 14_400, 28_800, 28_800]],
  ])('by default %s waits ever longer, then gives up', async (format, waits) => {
    const app = await stack.createApp();
    const endpoint = await subscribe(app, { format });
    await endpoint.inbox.script({ status: 500 });
    await publish(app);
    for (const [index, wait] of waits.entries()) {
      const { nextAttemptAt, attempts } = await attempted(app, endpoint, index + 1);
      if (attempts.length > index + 1) continue;
      const waited = (Date.parse(nextAttemptAt) - Date.parse(attempts[index].at)) / 1000;
      expect([waited >= wait, waited < wait + 20]).toEqual([true, true]);
      await makeDue(app, endpoint);
    }
    expect(await attempted(app, endpoint, waits.length + 1)).toMatchObject({ status: 'given_up' });
  });

  test.concurrent('one event that is always refused holds back no other', async () => {
    const app = await stack.createApp();
    const picky = await startReceiver(({ body }, response) =>
      response.writeHead(body.includes('poison') ? 400 : 200).end(),
    );
    const endpoint = await subscribe(app, { url: picky.url, maxInFlight: 1 });
    await publish(app, { poison: true });
    await flood(app, 30);
    expect(await resting(app, endpoint, ({ pending }) => pending === 1)).toMatchObject({ enabled: true });
  });

  test.concurrent('a new URL does not wait for the requests that hang at the old one', async () => {
    const app = await stack.createApp();
    const old = await startHolding();
    const endpoint = await subscribe(app, { url: old.url, maxInFlight: 2 });
    await flood(app, 30);
    await waitFor(() => old.requests.length === 2);
    await app.patch(endpoint.path, { url: endpoint.inbox.url });
    await arrivals(endpoint.inbox, 28);
    old.server.closeAllConnections();
    await resting(app, endpoint);
    expect(old.requests).toHaveLength(2);
    expect(await endpoint.inbox.counts()).toMatchObject({ distinct: 30, repeated: 0 });
    expect(
      await app.sql`SELECT DISTINCT attempts FROM webhook_deliveries WHERE endpoint_id = ${endpoint.id}::uuid`,
    ).toEqual([{ attempts: 1 }]);
  });

  test.concurrent('a credential that its provider refuses is announced', async () => {
    const { fields, credential } = await stack.sandbox.issueApns();
    const app = await stack.createApp({ sandbox: false, ...fields });
    const { inbox } = await subscribe(app, { eventTypes: ['credential.failing'] });
    await app.sandbox.revoke(credential);
    await send(app, to(await addDevice(app)));
    expect((await arrivals(inbox, 1))[0].json.data).toEqual({ provider: 'apns', reason: expect.any(String) });
  });
});

test('SIGTERM finishes what is in flight and repeats nothing', async () => {
  const app = await stack.createApp();
  const receiver = await startHolding();
  const endpoint = await subscribe(app, { url: receiver.url });
  await flood(app, 200);
  await waitFor(() => receiver.requests.length === 20);
  const stopped = Promise.all(senders.map((sender) => sender.stop('SIGTERM')));
  await waitFor(() => stack.logs().split('"name":"webhook-sender","msg":"stopped"').length > 1);
  receiver.release();
  await stopped;
  expect(await app.sql`SELECT lease FROM endpoints WHERE id = ${endpoint.id}::uuid`).toEqual([
    { lease: null },
  ]);
  expect((await app.get(endpoint.path)).body.pending).toBe(200 - receiver.requests.length);

  await senders[0].start();
  await resting(app, endpoint);
  expect([receiver.requests.length, new Set(idsOf(receiver)).size]).toEqual([200, 200]);
});

test("a frozen sender's work moves on, with its batches intact, and it sends and records no more", async () => {
  const app = await stack.createApp();
  let frozen = false;
  const receiver = await startReceiver((_, response) => frozen && response.end());
  const endpoint = await subscribe(app, { url: receiver.url, batchSize: 10, maxInFlight: 2 });
  await flood(app, 50);
  await waitFor(() => receiver.requests.length === 2);
  senders[0].signal('SIGSTOP');
  frozen = true;
  const [{ seconds }] =
    await app.sql`SELECT extract(epoch FROM lease_expires_at - now())::float8 AS seconds FROM endpoints WHERE id = ${endpoint.id}::uuid`;
  expect(seconds).toBeLessThan(25);
  await app.sql`UPDATE endpoints SET lease_expires_at = now() WHERE id = ${endpoint.id}::uuid`;
  await senders[1].start();
  await resting(app, endpoint);

  receiver.server.closeAllConnections();
  senders[0].signal('SIGCONT');
  await eventually(async () =>
    expect((await metric('pushmesh_webhook_attempts_total{outcome="unreachable"}'))[0]).toBeGreaterThan(0),
  );
  await senders[0].restart();
  const sent = receiver.requests.map(({ headers, body }) => headers['webhook-id'] + body);
  expect([sent.length, new Set(sent).size]).toEqual([7, 5]);
  expect(await deliveries(app, endpoint)).toMatchObject(
    Array(5).fill({ status: 'delivered', attempts: [{ status: 200 }] }),
  );
});

test('the breaker counts in Redis, outlasts its loss, and everything works without it', async () => {
  const app = await stack.createApp();
  const endpoint = await subscribe(app);
  const outage = await endpoint.inbox.script({ status: 503, headers: { 'retry-after': '3600' } });
  const redis = new Redis(stack.redisUrl);
  await flood(app, 15);
  await eventually(async () =>
    expect(JSON.parse(await redis.get(`pushmesh:breaker:${endpoint.id}`)).failures).toBe(15),
  );
  await flood(app, 15);
  await resting(app, endpoint, ({ enabled }) => !enabled);
  expect(await outage.hits()).toBe(20);

  await redis.flushall();
  redis.disconnect();
  await app.sql`UPDATE endpoints SET next_probe_at = now() WHERE id = ${endpoint.id}::uuid`;
  await resting(app, endpoint, ({ nextProbeAt }) => Date.parse(nextProbeAt) > Date.now());
  expect(await outage.hits()).toBe(21);

  await stack.service('redis').stop();
  await senders[0].restart();
  await eventually(async () => {
    expect((await metric('pushmesh_webhook_open_breakers'))[0]).toBe(1);
    expect((await metric('pushmesh_webhook_backlog'))[0]).toBeGreaterThanOrEqual(30);
  });
  await outage.clear();
  await publish(app);
  expect((await app.post(`${endpoint.path}/enable`)).status).toBe(200);
  await resting(app, endpoint);
  expect(await endpoint.inbox.counts()).toMatchObject({ distinct: 31, repeated: 0 });
  expect(stack.logs()).not.toMatch(/whsec_|\/inbox\//);
});
