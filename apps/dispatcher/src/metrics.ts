import type { Lane } from '@pushmesh/contracts';
import { Counter, Gauge } from '@pushmesh/runtime';

const laneLag = new Gauge({
  name: 'pushmesh_lane_lag_seconds',
  help: 'How long the oldest due work has waited. For bulk, that includes its throttle and its own earlier chunks',
  labelNames: ['lane', 'size'],
});

export function reportLag(lane: Lane, due: { bulk?: boolean; waitedSeconds: number }[]): void {
  const longest = { small: 0, bulk: 0 };
  for (const { bulk, waitedSeconds } of due) {
    const size = bulk ? 'bulk' : 'small';
    longest[size] = Math.max(longest[size], waitedSeconds);
  }
  for (const [size, seconds] of Object.entries(longest)) laneLag.set({ lane, size }, seconds);
}

export const pushes = new Counter({
  name: 'pushmesh_pushes_total',
  help: 'Tries at a device, by what came of them',
  labelNames: ['lane', 'provider', 'status'],
});

export const failingCredentials = new Gauge({
  name: 'pushmesh_failing_credentials',
  help: 'Provider credentials that are failing, over all apps; the same on every replica',
});
