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
  return async (request: Request, appId: string): Promise<void> => {
    if (points === 0) return;
    await limiter.consume(`${appId}:${request.ip}`).catch(() => {
      const message = `More than ${points} requests a minute from this address`;
      throw new ApiError(429, 'rate_limited', message, 'Wait for Retry-After.').retryAfter(WINDOW_SECONDS);
    });
  };
}
