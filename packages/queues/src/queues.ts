import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import { laneJobKey, type EndpointJob, type Lane, type LaneJob } from '@pushmesh/contracts';
import { createPumps, type Logger } from '@pushmesh/runtime';
import { Queue, Worker } from 'bullmq';
import { connectPatientRedis, type Redis } from './redis.ts';

interface JobsByQueue extends Record<Lane, LaneJob> {
  webhooks: EndpointJob;
}

interface Wake {
  queue: Queue;
  key: string;
  job: object;
}

const MAX_SPACING_MS = 25;

// The braces keep a queue's keys in one slot of a Redis Cluster.
const queueName = (name: keyof JobsByQueue) => `{pushmesh-${name}}`;

/** No call waits or fails: if the job is lost, a sweeper finds the work in Postgres. */
export interface Producers {
  wakeDispatcher(job: LaneJob): void;
  wakeEndpoint(endpointId: string): void;
  /** Wakes the app's endpoints that listen for one of these types, after a commit that may have made such events. */
  announce(app: { endpoints: { id: string; eventTypes: string[] }[] }, ...types: string[]): void;
}

export function createProducers(redis: Redis, log: Logger): Producers {
  const open = (name: keyof JobsByQueue) =>
    new Queue(queueName(name), {
      connection: redis,
      skipWaitingForReady: true,
      skipVersionCheck: true,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 100 } },
    }).on('error', (err) => log.debug({ err }, 'queue error'));
  const queues = {
    transactional: open('transactional'),
    marketing: open('marketing'),
    webhooks: open('webhooks'),
  };

  // A job costs as much as several pushes, so wake-ups that come thick and fast share one, and the worker
  // finds their work in one batch. A lone one leaves at once.
  const counts = new Map<string, number>();
  const adds = createPumps<Wake>({
    keyOf: ({ key }) => key,
    async pump({ queue, key, job }) {
      await nextTurn();
      const count = counts.get(key) ?? 0;
      if (!counts.delete(key)) return;
      await queue.add('wake', job, { deduplication: { id: key, keepLastIfActive: true } });
      if (count > 1) await delay(Math.min(count, MAX_SPACING_MS));
    },
    onError: (err) => log.debug({ err }, 'job not queued'),
  });

  function wake(given: Wake) {
    counts.set(given.key, (counts.get(given.key) ?? 0) + 1);
    adds.wake(given);
  }

  const wakeEndpoint = (endpointId: string) =>
    wake({ queue: queues.webhooks, key: endpointId, job: { endpointId } });

  return {
    wakeDispatcher: (job) => wake({ queue: queues[job.lane], key: laneJobKey(job), job }),
    wakeEndpoint,
    announce(app, ...types) {
      for (const { id, eventTypes } of app.endpoints)
        if (types.some((type) => eventTypes.includes(type))) wakeEndpoint(id);
    },
  };
}

/** Hands each job of a queue to `wake`, which only starts the work. Returns the function that stops it. */
export function consume<Name extends keyof JobsByQueue>(
  redisUrl: string,
  log: Logger,
  name: Name,
  wake: (job: JobsByQueue[Name]) => void,
): () => void {
  const connection = connectPatientRedis(redisUrl, log);
  const worker = new Worker<JobsByQueue[Name]>(queueName(name), async (job) => wake(job.data), {
    connection,
    lockDuration: 5000,
    stalledInterval: 5000,
    runRetryDelay: 500,
  });
  worker.on('error', (err) => log.debug({ err }, 'worker error'));
  // Not awaited: closing waits for Redis, which may be down, and a job holds no work.
  return () => void worker.close().catch((err: unknown) => log.debug({ err }, 'worker not closed'));
}
