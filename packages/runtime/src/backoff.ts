/** Doubles from `firstMs` with each attempt (the first is 1) up to `maxMs`, then adds up to a quarter. */
export function backoffMs(attempt: number, firstMs: number, maxMs: number, random: number): number {
  return Math.round(Math.min(firstMs * 2 ** (attempt - 1), maxMs) * (1 + random / 4));
}

/** Reads a `Retry-After` header, which holds either seconds or an HTTP date. */
export function retryAfterMs(header: string | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const ms = /^\s*\d+\s*$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}
