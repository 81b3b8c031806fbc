import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from '@pushmesh/runtime';
import { isTransient } from './errors.ts';

const RETRY_MS = 500;

/** An outcome that is not stored means a repeat, so `write` is tried for as long as Postgres is away. */
export async function persist<Result>(log: Logger, write: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await write();
    } catch (err) {
      if (!isTransient(err)) throw err;
      log.warn({ err }, 'waiting for the database');
      await delay(RETRY_MS);
    }
  }
}
