import { setTimeout as sleep } from 'node:timers/promises';
import type { Product } from '../bench.ts';
import { nowMs, percentile } from '../clock.ts';
import { sendCampaign, SINK_DELAY_MS } from './campaigns.ts';
import { sendToUser } from './requests.ts';
import type { Row } from './row.ts';

const PROBE_EVERY_MS = 10;
const WARM_UP_MS = 1000;
/** Over 2,000 sends. With fewer, one stall would move the p99. */
const IDLE_MS = 22_000;

/** The p99, from request to sink, of transactional sends made while `background` sends its `count` pushes. */
async function probeDuring(product: Product, count: number, background: () => Promise<unknown>) {
  const { api, sink } = product;
  await sink.begin({ delayMs: SINK_DELAY_MS });
  const sentAt: number[] = [];
  const answers: Promise<unknown>[] = [];
  // On a timer, not after each answer, or a stall would hold back the very probes that would show it.
  const timer = setInterval(() => {
    const probe = sentAt.push(nowMs()) - 1;
    // A refused probe never arrives, which fails the run below.
    answers.push(
      api
        .post('/notifications', { ...sendToUser(product, probe % 100), data: { probe } })
        .catch(console.error),
    );
  }, PROBE_EVERY_MS);
  await background().finally(() => clearInterval(timer));
  await Promise.all(answers);
  await sink.arrived(count + sentAt.length);

  const { probes } = await sink.verify(count);
  if (probes.length !== sentAt.length || new Map(probes).size !== sentAt.length)
    throw new Error('A transactional push was repeated.');
  return percentile(
    probes.map(([probe, arrivedAt]) => arrivedAt - sentAt[probe]!),
    0.99,
  );
}

export const latencyRow: Row = {
  name: 'transactional-p99',
  unit: 'ms',
  share: 1,
  async setUp(bench, size) {
    const product = await bench.product('ios', size);
    await probeDuring(product, 0, () => sleep(WARM_UP_MS));
    return {
      product,
      ours: () => product.stack.profiled(() => probeDuring(product, size, () => sendCampaign(product, size))),
      peers: [
        { name: 'idle', measure: () => probeDuring(product, 0, () => sleep(IDLE_MS)), floor: 10, goal: 3 },
      ],
    };
  },
};
