import type { Request } from 'express';
import { LRUCache } from 'lru-cache';
import { RateLimiterMemory, RateLimiterRedis } from 'rate-limiter-flexible';
import type { Context } from '../context.ts';
import { ApiError } from './errors.ts';

const WINDOW_SECONDS = 60;
const ADDRESSES_KEPT = 20_000;

/** Counts a keyless request against its address and app, and throws once they have made too many. */
export function createDeviceLimit({ redis, settings }: Context) {
  const points = settings.PUSHMESH_DEVICE_RATE_PER_MINUTE;
  const window = { points, duration: WINDOW_SECONDS };
  const limiter = new RateLimiterRedis({
    ...window,
    storeClient: redis,
    keyPrefix: 'pushmesh:device-rate',
    rejectIfRedisNotReady: true,
    insuranceLimiter: new RateLimiterMemory(window),
  });

  // Redis hears of an address once for each hundredth of the limit, so of most addresses never.
  const step = Math.ceil(points / 100);
  const seen = new LRUCache<string, { requests: number; refusedUntil: number }>({ max: ADDRESSES_KEPT });

  return async (request: Request, appId: string): Promise<void> => {
    if (points === 0) return;
    const key = `${appId}:${request.ip}`;
    let address = seen.get(key);
    if (!address) seen.set(key, (address = { requests: 0, refusedUntil: 0 }));
    if (++address.requests % step === 0) {
      const { consumedPoints, msBeforeNext } = await limiter.penalty(key, step);
      if (consumedPoints <= points) return;
      address.refusedUntil = Date.now() + msBeforeNext;
    } else if (Date.now() >= address.refusedUntil) {
      return;
    }
    const message = `More than ${points} requests a minute from this address`;
    throw new ApiError(429, 'rate_limited', message, 'Wait for Retry-After.').retryAfter(WINDOW_SECONDS);
  };
}
