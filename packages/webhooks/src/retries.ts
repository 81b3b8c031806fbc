import type { WebhookFormat } from '@pushmesh/contracts';

const MINUTE = 60;
const HOUR = 3600;
const DAY_OF_WAITS = [
  5,
  30,
  2 * MINUTE,
  10 * MINUTE,
  30 * MINUTE,
  HOUR,
  2 * HOUR,
  4 * HOUR,
  8 * HOUR,
  8 * HOUR,
];
const MOSAQO_WAITS = [MINUTE, 5 * MINUTE, 30 * MINUTE, 3 * HOUR, 12 * HOUR];

/** Lengthens a wait to the receiver's `Retry-After`, up to an hour. */
export const honouringRetryAfter = (waitMs: number, retryAfterMs = 0) =>
  Math.max(waitMs, Math.min(retryAfterMs, HOUR * 1000));

export const defaultMaxAttempts = (format: WebhookFormat) =>
  format === 'mosaqo' ? MOSAQO_WAITS.length + 1 : null;

export interface RetryPolicy {
  format: WebhookFormat;
  maxAttempts: number | null;
  /** The operator's waits in seconds, which replace those of every format. */
  waits?: number[];
}

/** How long to wait after `attempts` have failed, or null to give up. */
export function retryInMs({ format, maxAttempts, waits }: RetryPolicy, attempts: number, retryAfterMs = 0) {
  const seconds = (waits ?? (format === 'mosaqo' ? MOSAQO_WAITS : DAY_OF_WAITS))[attempts - 1];
  if (seconds === undefined || attempts >= (maxAttempts ?? Infinity)) return null;
  return honouringRetryAfter(seconds * 1000, retryAfterMs);
}

/** A day, or as long as the operator's waits need. */
export const maxAgeSeconds = (waits: number[] = []) =>
  Math.max(24 * HOUR, waits.reduce((sum, wait) => sum + wait, 0) + 15 * MINUTE);
