import { retryAfterMs } from '@pushmesh/runtime';
import type { z } from 'zod';
import type { Answer } from './http/wire.ts';
import type { Outcome } from './provider.ts';

export const accepted: Outcome = Object.freeze({ kind: 'accepted' });

/** A push to a browser must be shown, or the site loses its permission. */
export const silentWebPush: Outcome = Object.freeze({ kind: 'refused', reason: 'SilentWebPush' });

const MAX_RETRY_AFTER_MS = 3_600_000;

export function classifyFailure({ failure = 'ConnectionLost' }: Answer): Outcome {
  return failure === 'Unsendable'
    ? { kind: 'refused', reason: failure }
    : { kind: 'retry', reason: failure, afterMs: 1000 };
}

/** The wait that the answer asks for, up to an hour. */
export function waitMs(answer: Answer, now: number, otherwiseMs: number): number {
  return Math.min(retryAfterMs(answer.retryAfter, now) ?? otherwiseMs, MAX_RETRY_AFTER_MS);
}

/** Proxies answer too, and with HTML, so a body of another shape is no fault. */
export function readBody<Schema extends z.ZodType>(
  answer: Answer,
  schema: Schema,
): z.output<Schema> | undefined {
  try {
    return schema.parse(JSON.parse(answer.body));
  } catch {
    return undefined;
  }
}

/** Reasons are stored, logged and shown, so only what looks like a code is taken from an answer. */
export function reasonCode(text: string | undefined, status: number): string {
  const code = text?.trim() ?? '';
  return /^[A-Za-z]\w{0,47}$/.test(code) ? code : `Http${status}`;
}
