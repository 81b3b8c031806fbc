import { Counter, Gauge } from '@pushmesh/runtime';

export const laneLag = new Gauge({
  name: 'pushmesh_lane_lag_seconds',
  help: 'How long the oldest due work of the lane has waited',
  labelNames: ['lane'],
});

export const pushes = new Counter({
  name: 'pushmesh_pushes_total',
  help: 'Tries at a device, by what came of them',
  labelNames: ['lane', 'provider', 'status'],
});

export const failingCredentials = new Gauge({
  name: 'pushmesh_failing_credentials',
  help: 'Provider credentials that are failing, over all apps; the same on every replica',
});
