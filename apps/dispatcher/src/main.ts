import { useLeanBind } from '@pushmesh/providers';
import { connectRedis, createProducers, startWorker } from '@pushmesh/queues';
import {
  createLogger,
  KeyedSemaphore,
  parseSettings,
  repeat,
  runService,
  type RunningService,
  startMonitor,
  startTracer,
} from '@pushmesh/runtime';
import { planDueNotifications } from '@pushmesh/sending';
import { createAppCache } from '@pushmesh/store/apps';
import { findDueWork } from '@pushmesh/store/chunks';
import { openStore, pingDatabase } from '@pushmesh/store/db';
import type { Context } from './context.ts';
import { startHousekeeping } from './housekeeping.ts';
import { reportLag, startAtZero } from './metrics.ts';
import { createSender } from './sending/sender.ts';
import { dispatcherSettings } from './settings.ts';
import { createTimers } from './timers.ts';

const SWEEP_MS = 500;
/**
 * The part of the pool that one app may use. Its planners and its group commits each take one more
 * connection.
 */
const POOL_SHARE = 0.4;

async function start(): Promise<RunningService> {
  useLeanBind();
  const settings = parseSettings(dispatcherSettings);
  const log = createLogger('dispatcher', settings.LOG_LEVEL);
  const tracer = await startTracer('dispatcher', log);
  const redis = await connectRedis(settings.REDIS_URL, log);
  const store = await openStore(settings);
  const monitor = await startMonitor(settings.HOST, settings.PORT, () => pingDatabase(store.db));
  const context: Context = {
    ...store,
    settings,
    log,
    tracer,
    queues: createProducers(redis, log),
    apps: createAppCache(store),
    // Not `withPoolShare`: its AsyncLocalStorage context would be carried through every push.
    dbSlots: new KeyedSemaphore({ size: () => Math.ceil(settings.PUSHMESH_DATABASE_POOL_SIZE * POOL_SHARE) }),
  };

  settings.PUSHMESH_LANES.forEach(startAtZero);
  const sender = createSender(context);
  const fireTimers = createTimers(context);
  const workers = settings.PUSHMESH_LANES.map((lane) => ({
    lane,
    ...startWorker(lane, {
      redisUrl: settings.REDIS_URL,
      redis,
      log,
      async pump(job, stopping, waitFor) {
        if (job.kind === 'plan') {
          const app = await context.apps.get(job.appId);
          return app && planDueNotifications(context, app, job.lane, stopping);
        }
        if (job.kind === 'timers') return fireTimers(job, stopping);
        const started = await sender.pump(job, stopping);
        waitFor(started.recorded());
      },
    }),
  }));

  // Finds due work that has no job: retries, schedules, timers, expired leases, lost jobs, and other
  // replicas' campaigns.
  async function sweep() {
    const due = await findDueWork(store.db);
    for (const { lane, wake } of workers) {
      const jobs = due.filter((job) => job.lane === lane);
      reportLag(lane, jobs);
      jobs.forEach(wake);
    }
  }

  const stopSweeping = repeat(log, 'sweep', SWEEP_MS, sweep);
  const stopHousekeeping = startHousekeeping(context);

  return {
    log,
    tracer,
    url: monitor.url,
    async stop() {
      await Promise.all([...workers.map((worker) => worker.stop()), stopSweeping(), stopHousekeeping()]);
      await sender.drain();
      monitor.close();
      await store.db.$disconnect();
    },
  };
}

// A journey's batches keep much alive, so this heap is collected earlier than by default.
await runService(start, { heapGrowthPercent: 70 });
