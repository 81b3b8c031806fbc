import type { Redis } from '@pushmesh/queues';
import type { Logger } from '@pushmesh/runtime';
import { closedBreaker, FAILURES_TO_OPEN, type Breaker } from '@pushmesh/webhooks';
import { LRUCache } from 'lru-cache';

const KEEP_SECONDS = 7 * 86_400;

/** A breaker belongs to one version of its endpoint, so enabling an endpoint resets it without asking Redis. */
type Saved = Breaker & { version: number };

export type Breakers = ReturnType<typeof createBreakers>;

/**
 * Breakers live in Redis, where the next replica to take an endpoint finds them. While Redis is away this
 * process's own copy stands in, and one that Redis has lost is rebuilt from the endpoint's `disabled_at`.
 */
export function createBreakers(redis: Redis, log: Logger) {
  const copies = new LRUCache<string, Saved>({ max: 50_000 });
  const keyOf = (endpointId: string) => `pushmesh:breaker:${endpointId}`;

  return {
    async load(
      endpointId: string,
      { version, disabled }: { version: number; disabled: boolean },
    ): Promise<Breaker> {
      const saved = await redis.get(keyOf(endpointId)).then(
        (text) => (text ? (JSON.parse(text) as Saved) : undefined),
        () => copies.get(endpointId),
      );
      const { failures, probes } = saved?.version === version ? saved : closedBreaker;
      return { failures: disabled ? Math.max(failures, FAILURES_TO_OPEN) : failures, probes };
    },

    /** Not awaited, so that no delivery waits for Redis. */
    save(endpointId: string, version: number, breaker: Breaker): void {
      const saved = { ...breaker, version };
      copies.set(endpointId, saved);
      redis
        .set(keyOf(endpointId), JSON.stringify(saved), 'EX', KEEP_SECONDS)
        .catch((err: unknown) => log.debug({ err }, 'breaker not saved'));
    },

    /** How the endpoint's last attempt from this process went. */
    reputation(endpointId: string): 'good' | 'failing' | 'unknown' {
      const failures = copies.get(endpointId)?.failures;
      return failures === undefined ? 'unknown' : failures > 0 ? 'failing' : 'good';
    },
  };
}
