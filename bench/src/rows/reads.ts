import type { Bench } from '../bench.ts';
import { nowMs, percentile } from '../clock.ts';
import { content, playerIdOf, TAG_OF_HALF } from '../workload.ts';
import { sendCampaign } from './campaigns.ts';
import type { Row } from './row.ts';

const SMALL = 10_000;
const CALLS = 40;

/** The calls by name, on an app that has had a campaign. Each call asks about another device. */
async function readsAt(bench: Bench, size: number) {
  const product = await bench.product('ios', size);
  await product.sink.begin();
  const id = await sendCampaign(product, size);
  const { api } = product;
  const device = () => playerIdOf(Math.floor(Math.random() * size));
  const filters = [{ field: 'tag', relation: '=', ...TAG_OF_HALF }];
  return {
    stats: () => api.get('/notifications/stats'),
    notifications: () => api.get('/notifications'),
    players: () => api.get('/players'),
    why: () => api.get(`/notifications/${id}/players/${device()}`),
    'recent pushes': () => api.get(`/players/${device()}/notifications`),
    estimate: () => api.post('/notifications', { ...content, filters, send_after: '2999-01-01' }),
  };
}

async function medianMs(call: () => Promise<unknown>): Promise<number> {
  const times = [];
  for (let count = 0; count < CALLS; count++) {
    const start = nowMs();
    await call();
    times.push(nowMs() - start);
  }
  return percentile(times, 0.5);
}

export const readsRow: Row = {
  name: 'reads',
  unit: 'ms',
  share: 1,
  async setUp(bench, size) {
    const [large, small] = [await readsAt(bench, size), await readsAt(bench, SMALL)];
    return (Object.keys(large) as (keyof typeof large)[]).map((name) => ({
      label: `reads: ${name}`,
      ours: () => medianMs(large[name]),
      peers: [{ name: '10,000 devices', measure: () => medianMs(small[name]), floor: 3 }],
    }));
  },
};
