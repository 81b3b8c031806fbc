import { nowMs, percentile } from '../../clock.ts';
import type { Row } from '../row.ts';
import { openInstallation } from './installation.ts';
import { jobsOn } from './jobs.ts';

const SMALL = 10_000;
const MOST_CALLS = 15;
const ENOUGH_MS = 250;

async function medianMs(job: () => Promise<unknown>): Promise<number> {
  const times = [];
  for (const began = nowMs(); times.length < MOST_CALLS && nowMs() - began < ENOUGH_MS;) {
    const start = nowMs();
    await job();
    times.push(nowMs() - start);
  }
  return percentile(times, 0.5);
}

export const routesRow: Row = {
  name: 'routes',
  unit: 'ms',
  share: 1,
  async setUp(bench, size) {
    const large = jobsOn(await openInstallation(bench, size));
    const small = jobsOn(await openInstallation(bench, SMALL));
    return Object.entries(large).map(([label, job]) => ({
      label,
      ours: () => medianMs(job),
      peers: [{ name: '10,000 devices', measure: () => medianMs(small[label]!) }],
    }));
  },
};
