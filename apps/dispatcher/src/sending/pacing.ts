import type { ChunkSource } from '@pushmesh/contracts';
import type { App } from '@pushmesh/store/apps';
import type { Pace } from '@pushmesh/store/chunks';

/** Google asks that traffic rises over at least a minute. */
const RAMP_SECONDS = 60;
/** The rest of the quota is left to small transactional sends, which are never paced. */
const PACED_SHARE = 0.9;
const LOWEST_START_PER_SECOND = 100;

/** The FCM project whose pace these sends keep, if they are paced at all. */
export function pacedProject(app: App, { provider, lane, bulk }: ChunkSource): string | undefined {
  return provider === 'fcm' && app.fcmMaxPerSecond > 0 && (bulk || lane === 'marketing')
    ? app.fcmProject
    : undefined;
}

/** The pace once `devices` have been booked. Time spent sending climbs the ramp, and idle time descends it. */
export function book(pace: Pace, devices: number, maxPerSecond: number): Pace {
  const warmSeconds = Math.max(0, pace.warmSeconds + Math.min(0, pace.freeInMs) / 1000);
  const top = maxPerSecond * PACED_SHARE;
  const start = Math.min(top, Math.max(LOWEST_START_PER_SECOND, top / RAMP_SECONDS));
  const seconds = devices / (start + ((top - start) * warmSeconds) / RAMP_SECONDS);
  return {
    freeInMs: Math.max(0, pace.freeInMs) + seconds * 1000,
    warmSeconds: Math.min(RAMP_SECONDS, warmSeconds + seconds),
  };
}

/** After a 429, the ramp starts again. */
export const slowDown = (pace: Pace): Pace => ({ ...pace, warmSeconds: 0 });
