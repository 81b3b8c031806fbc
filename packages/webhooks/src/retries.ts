import type { WebhookFormat } from '@pushmesh/contracts';
import { backoffMs } from '@pushmesh/runtime';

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
const MAX_RETRY_AFTER_MS = HOUR * 1000;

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
  return Math.max(seconds * 1000, Math.min(retryAfterMs, MAX_RETRY_AFTER_MS));
}

/** A day, or as long as the operator's waits need. */
export const maxAgeSeconds = (waits: number[] = []) =>
  Math.max(24 * HOUR, waits.reduce((sum, wait) => sum + wait, 0) + 15 * MINUTE);

export const FAILURES_TO_OPEN = 20;

export interface Breaker {
  /** In a row. */
  failures: number;
  /** Those that have failed since it opened. */
  probes: number;
}

export const closedBreaker: Breaker = { failures: 0, probes: 0 };

export const isOpen = ({ failures }: Breaker) => failures >= FAILURES_TO_OPEN;

export const afterFailure = ({ failures, probes }: Breaker, probe: boolean): Breaker => ({
  failures: failures + 1,
  probes: probes + Number(probe),
});

export const probeInMs = ({ probes }: Breaker, random: number, retryAfterMs = 0) =>
  Math.max(
    backoffMs(probes + 1, 10_000, 15 * MINUTE * 1000, random),
    Math.min(retryAfterMs, MAX_RETRY_AFTER_MS),
  );
