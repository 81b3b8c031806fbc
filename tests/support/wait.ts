import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

/** Polls until `condition` returns a truthy value, and returns that. An error that it throws means "not yet". */
export async function waitFor(condition, { timeoutMs = 45_000, intervalMs = 25 } = {}) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let last;
    try {
      const value = await condition();
      if (value) return value;
      last = inspect(value);
    } catch (error) {
      last = error.message;
    }
    if (Date.now() > deadline)
      throw new Error(`Waited ${timeoutMs} ms for ${condition}\nLast result: ${last}`);
    await sleep(intervalMs);
  }
}

/** Polls until the `expect`s in `assertions` pass. */
export const eventually = (assertions, options) =>
  waitFor(async () => {
    await assertions();
    return true;
  }, options);
