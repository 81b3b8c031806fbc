import type { Logger } from '@pushmesh/runtime';
import { Redis, type RedisOptions } from 'ioredis';

export type { Redis };

function connect(url: string, log: Logger, options: RedisOptions): Redis {
  const redis = new Redis(url, { retryStrategy: (tries) => Math.min(tries * 100, 1000), ...options });
  // One line per outage, not one per try.
  let down = false;
  redis.on('ready', () => (down = false));
  redis.on('error', (err) => {
    if (!down) log.warn({ err }, 'Redis is unreachable');
    down = true;
  });
  return redis;
}

/** A connection whose commands fail at once while Redis is away, so that nothing waits for it. */
export const connectRedis = (url: string, log: Logger) =>
  connect(url, log, {
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    // Requests that arrive together share one write.
    enableAutoPipelining: true,
    commandTimeout: 500,
    socketTimeout: 2000,
  });

/** A connection whose commands wait for Redis to come back, as BullMQ's workers require. */
export const connectPatientRedis = (url: string, log: Logger) =>
  connect(url, log, { maxRetriesPerRequest: null });
