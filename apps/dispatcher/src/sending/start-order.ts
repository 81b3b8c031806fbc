import { atMost } from '@pushmesh/runtime';

/** A chunk with slow Liquid keeps the next one waiting for no longer than this. */
const LONGEST_WAIT_MS = 250;

/** A claim's place in the order of starting. */
export interface StartSlot {
  /** Until the slot before it has been released. */
  wait(): Promise<void>;
  release(this: void): void;
}

/** Bulk chunks start one after another, so that they also end so, and the window never empties all at once. */
export function createStartOrder(bulk: boolean): () => StartSlot {
  let last: Promise<void> | undefined;
  return () => {
    const before = last;
    const { promise, resolve } = Promise.withResolvers<void>();
    if (bulk) last = promise;
    return { wait: async () => before && atMost(LONGEST_WAIT_MS, before), release: () => resolve() };
  };
}
