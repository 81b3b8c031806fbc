import { groupCommit } from '@pushmesh/store';
import type { Request } from 'express';
import { RateLimiterMemory, RateLimiterRedis } from 'rate-limiter-flexible';
import type { Context } from '../context.ts';
import { ApiError } from './errors.ts';

const WINDOW_SECONDS = 60;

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

  // Requests that arrive together from one address are counted in one step, and each learns its own number.
  const count = groupCommit(async (keys: string[]) => {
    const counted = new Map<string, number>();
    await Promise.all(
      [...Map.groupBy(keys, (key) => key)].map(async ([key, { length }]) => {
        counted.set(key, (await limiter.penalty(key, length)).consumedPoints - length);
      }),
    );
    return keys.map((key) => counted.set(key, (counted.get(key) ?? 0) + 1).get(key) as number);
  });

  return async (request: Request, appId: string): Promise<void> => {
    if (points === 0 || (await count(`${appId}:${request.ip}`)) <= points) return;
    const message = `More than ${points} requests a minute from this address`;
    throw new ApiError(429, 'rate_limited', message, 'Wait for Retry-After.').retryAfter(WINDOW_SECONDS);
  };
}
