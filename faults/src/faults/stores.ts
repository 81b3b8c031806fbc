import { rm } from 'node:fs/promises';
import { LEASE_MS } from '@pushmesh/store/db';
import got from 'got';
import { portOf } from '../rig.ts';
import type { Fault, Trial } from '../trial.ts';
import { until } from '../wait.ts';

/** `harm` comes while answers are in flight. They arrive right after it, and then `heal` runs. */
const storeFault = (
  name: string,
  harm: (trial: Trial) => unknown,
  heal: (trial: Trial) => Promise<unknown>,
): Fault => ({
  name,
  async run(trial) {
    const release = await trial.corner();
    await harm(trial);
    await release();
    await heal(trial);
  },
});

const toRedis = ({ rig }: Trial) => rig.sides.map((side) => side.toRedis);
const toPostgres = ({ rig }: Trial) => rig.sides.map((side) => side.toPostgres);

/** Nothing mends a half-open connection: the services must give it up by themselves. */
async function leaveBroken(trial: Trial) {
  const since = performance.now();
  await trial.pause(2000, 3000);
  await trial.recover(since);
}

/** What a load balancer does, without which devices would keep asking the api that is cut off. */
async function rerouteOnceUnready({ victim, rig }: Trial) {
  const ask = () => got(`${victim.api.url}/readyz`, { throwHttpErrors: false, retry: { limit: 0 } });
  await until('the api to be unready', async () => (await ask()).statusCode === 503);
  rig.balancer.avoided = portOf(victim.api.url);
  rig.balancer.cut();
}

export const storeFaults = [
  storeFault(
    'redis-empty',
    ({ rig }) => rig.redis.kill(),
    async (trial) => {
      await rm(trial.rig.redisFolder, { recursive: true });
      await trial.pause(500, 2000);
      await trial.rig.redis.start();
    },
  ),
  storeFault(
    'redis-unreachable',
    (trial) => {
      for (const link of toRedis(trial)) {
        link.state = 'refusing';
        link.cut();
      }
    },
    async (trial) => {
      await leaveBroken(trial);
      for (const link of toRedis(trial)) link.mend();
    },
  ),
  storeFault(
    'redis-full',
    ({ rig }) => rig.redisClient.config('SET', 'maxmemory', 1),
    async (trial) => {
      await leaveBroken(trial);
      await trial.rig.redisClient.config('SET', 'maxmemory', 0);
    },
  ),
  storeFault('redis-half-open', (trial) => toRedis(trial).forEach((link) => link.strand()), leaveBroken),
  storeFault(
    'postgres-crash',
    ({ rig }) => rig.postgres.kill(),
    async (trial) => {
      const { victim, rig } = trial;
      await trial.pause(LEASE_MS, LEASE_MS + 1000);
      // Every lease has lapsed, and the side that holds them is the last to get through again.
      victim.toPostgres.state = 'refusing';
      await rig.postgres.start();
      await trial.pause(1000, 2000);
      victim.toPostgres.mend();
    },
  ),
  storeFault(
    'postgres-cut',
    (trial) => toPostgres(trial).forEach((link) => link.cut()),
    async (trial) => {
      for (let round = 0; round < 6; round++) {
        await trial.pause(20, 400);
        if (round % 2) toPostgres(trial).forEach((link) => link.cut());
        else
          await trial.rig.sql.query(
            'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = ANY ($1)',
            [trial.rig.sides.map(({ name }) => name)],
          );
      }
    },
  ),
  storeFault(
    'postgres-half-open',
    (trial) => toPostgres(trial).forEach((link) => link.strand()),
    leaveBroken,
  ),
  storeFault(
    'partition',
    async (trial) => {
      for (const link of [trial.victim.toPostgres, trial.victim.toRedis]) {
        link.state = 'silent';
        link.strand();
      }
      await trial.pause(200, 300);
      await Promise.all([trial.excusePushes(), trial.excuseWebhooks()]);
    },
    async (trial) => {
      const { victim, rig } = trial;
      await Promise.all([leaveBroken(trial), rerouteOnceUnready(trial)]);
      for (const link of [victim.toPostgres, victim.toRedis, rig.balancer]) link.mend();
    },
  ),
];
