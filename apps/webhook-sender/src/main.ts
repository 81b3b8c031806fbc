import { setFlagsFromString } from 'node:v8';
import { connectRedis } from '@pushmesh/queues';
import {
  createLogger,
  KeyedSemaphore,
  parseSettings,
  repeat,
  runService,
  startMonitor,
  startTracer,
} from '@pushmesh/runtime';
import { openStore, pingDatabase } from '@pushmesh/store/db';
import { createWebhookClient } from '@pushmesh/webhooks';
import { createBreakers } from './breakers.ts';
import { Capacity } from './capacity.ts';
import type { Context } from './context.ts';
import { startHousekeeping } from './housekeeping.ts';
import { startSender } from './sender.ts';
import { senderSettings } from './settings.ts';

const SWEEP_MS = 250;
/**
 * The part of the pool for one app's sending. Its lease renewals have an equal, separate share, so that they
 * never queue behind it.
 */
const POOL_SHARE = 0.3;

async function start() {
  const settings = parseSettings(senderSettings);
  const log = createLogger('webhook-sender', settings.LOG_LEVEL);
  const tracer = await startTracer('webhook-sender', log);
  const redis = await connectRedis(settings.REDIS_URL, log);
  const store = await openStore(settings);
  const monitor = await startMonitor(settings.HOST, settings.PORT, () => pingDatabase(store.db));
  const context: Context = {
    ...store,
    settings,
    log,
    tracer,
    client: createWebhookClient(settings),
    breakers: createBreakers(store.db, redis, log),
    capacity: new Capacity(),
    dbSlots: new KeyedSemaphore({ size: () => Math.ceil(settings.PUSHMESH_DATABASE_POOL_SIZE * POOL_SHARE) }),
  };

  const sender = startSender(context, redis);
  const stopSweeping = repeat(log, 'sweep', SWEEP_MS, sender.sweep);
  const stopHousekeeping = startHousekeeping(context);

  return {
    log,
    tracer,
    url: monitor.url,
    async stop() {
      await Promise.all([sender.stop(), stopSweeping(), stopHousekeeping()]);
      monitor.close();
      await store.db.$disconnect();
    },
  };
}

// Until V8 has optimized got's code, each request's objects outlive it and burden the garbage collector. By default
// that lasts for the first 12,000 requests or so.
setFlagsFromString('--invocation-count-for-turbofan=500');
await runService(start);
