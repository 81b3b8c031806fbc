import { KeyedSemaphore } from '@pushmesh/runtime';
import { LRUCache } from 'lru-cache';
import type { Context } from '../context.ts';
import { createKeylessLimit } from './keyless-limit.ts';

/** An app counts as active for this long after a call. */
const PRESENT_MS = 5000;

const queueLimits = { maxWaiting: 2000, maxWaitMs: 25_000 };

/** Knows whether an app has the replica to itself, from the last two different apps that called. */
class Presence {
  #latest = { appId: '', at: -Infinity };
  #previousAt = -Infinity;

  note(appId: string): void {
    if (appId !== this.#latest.appId) this.#previousAt = this.#latest.at;
    this.#latest = { appId, at: performance.now() };
  }

  isAlone(appId: string): boolean {
    const otherAt = appId === this.#latest.appId ? this.#previousAt : this.#latest.at;
    return performance.now() - otherAt > PRESENT_MS;
  }
}

/**
 * How many calls one app may run at once on a replica. Every running call lengthens each iteration of the
 * event loop, and so slows other apps' calls. An app therefore gets fewer slots while others are active.
 */
export function createBudgets(context: Context) {
  const presence = new Presence();
  const slots = (alone: number, withOthers = alone) =>
    new KeyedSemaphore({ ...queueLimits, size: (appId) => (presence.isAlone(appId) ? alone : withOthers) });
  return {
    presence,
    /** Cheap calls: see `isBrief`. */
    brief: slots(512, 32),
    /**
     * Cheap calls without a key. A separate budget, so that an app's sends never queue behind its devices.
     */
    keyless: slots(512, 32),
    /** Brief calls that have to wait for a locked row, or to write to many devices. */
    delayed: slots(64),
    /** Batches of custom events, which share a few connections, and sends whose content is fairly heavy. */
    batches: slots(32, 3),
    /**
     * All other calls, which may hold a connection for long. Counted per route, so that a slow one blocks no
     * other.
     */
    queries: slots(Math.ceil(context.settings.PUSHMESH_DATABASE_POOL_SIZE * 0.3)),
    /** Calls with a large body, content or answer, which hold the event loop while it is parsed or written. */
    large: slots(3, 1),
    /** Bodies that are still being received, and may be large. */
    uploads: slots(16),
    /** The routes that have lately given an app a large answer. */
    largeAnswers: new LRUCache<string, true>({ max: 10_000, ttl: 60_000 }),
    limitKeyless: createKeylessLimit(context),
  };
}
export type Budgets = ReturnType<typeof createBudgets>;
