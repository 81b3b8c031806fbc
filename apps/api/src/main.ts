// Imported first, so that it applies to every schema: it compiles each one on its first use.
import 'zod/compile';
import { setMaxListeners } from 'node:events';
import { connectRedis, createProducers } from '@pushmesh/queues';
import {
  createLogger,
  listen,
  parseSettings,
  runService,
  startMonitor,
  startTracer,
} from '@pushmesh/runtime';
import { createAppCache } from '@pushmesh/store/apps';
import { openStore, pingDatabase } from '@pushmesh/store/db';
import { createKeyCache } from './apps/key-cache.ts';
import { watchFeedStall } from './feeds/stall.ts';
import { serve } from './http/serve.ts';
import { createExpressApp } from './express-app.ts';
import { apiSettings } from './settings.ts';

async function start() {
  const settings = parseSettings(apiSettings);
  const log = createLogger('api', settings.LOG_LEVEL);
  const tracer = await startTracer('api', log);
  const redis = await connectRedis(settings.REDIS_URL, log);
  const store = await openStore(settings);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);

  const app = createExpressApp({
    ...store,
    settings,
    log,
    tracer,
    redis,
    queues: createProducers(redis, log),
    apps: createAppCache(store),
    keys: createKeyCache(store.db),
    stopping: stopping.signal,
  });
  const { server, drain } = serve(app);
  const url = `http://${await listen(server, settings.HOST, settings.PORT)}`;
  const monitor = await startMonitor(
    settings.HOST,
    settings.PUSHMESH_METRICS_PORT,
    () => pingDatabase(store.db),
    'PUSHMESH_METRICS_PORT',
  );
  watchFeedStall({ db: store.db, log, stopping: stopping.signal });
  log.info({ url: monitor.url }, 'metrics');

  return {
    log,
    tracer,
    url,
    async stop() {
      stopping.abort();
      await drain();
      monitor.close();
      redis.disconnect();
      await store.db.$disconnect();
    },
  };
}

// An import keeps a batch of rows alive, so this heap is collected earlier than by default.
await runService(start, { heapGrowthPercent: 50 });
