import type { Database } from '@pushmesh/store/db';
import {
  readDue,
  readProbe,
  regroupDeliveries,
  type DuePage,
  type DueReading,
} from '@pushmesh/store/webhooks';
import { regroup } from './batches.ts';

const MAX_PAGE_EVENTS = 4000;
/** During a long backlog, an event that committed late waits no longer than this to be seen. */
const REWIND_MS = 5000;

/** The statements that a reader needs, bound to one lease. */
export const queueOf = (db: Database, lease: DueReading) => ({
  readDue: readDue.bind(null, db, lease),
  readProbe: readProbe.bind(null, db, lease),
  regroup: regroupDeliveries.bind(null, db, lease),
});

/**
 * Reads an endpoint's due deliveries page by page, fitted to its batch size. A page starts where the last one
 * did, which skips the index entries of what is done, but also any event that commits late. So the reader
 * goes back to the start at the end of the queue, and every few seconds.
 */
export class Reader {
  /** The last read may have missed work, so an empty page does not prove that nothing is due. */
  mayHaveMore = false;
  #queue: ReturnType<typeof queueOf>;
  #from?: string;
  #rewindAt = 0;

  constructor(queue: ReturnType<typeof queueOf>) {
    this.#queue = queue;
  }

  /** Leaves out the deliveries of `except`. Gives nothing once the lease is lost. */
  async readDue(wanted: number, except: string[], now: number): Promise<DuePage | undefined> {
    this.mayHaveMore = false;
    const events = Math.min(wanted, MAX_PAGE_EVENTS);
    const from = now < this.#rewindAt ? this.#from : undefined;
    if (from === undefined) this.#rewindAt = now + REWIND_MS;
    const page = await this.#queue.readDue({ events, from, except });
    if (!page) return undefined;

    const found = page.deliveries.reduce((sum, delivery) => sum + delivery.events.length, 0);
    if (found === 0 && from !== undefined) this.mayHaveMore = true;
    this.#from = found >= events ? page.from : undefined;
    return this.#fit(page);
  }

  async readProbe(): Promise<DuePage | undefined> {
    this.mayHaveMore = false;
    const page = await this.#queue.readProbe();
    return page && this.#fit(page);
  }

  async #fit(page: DuePage): Promise<DuePage> {
    const { deliveries, change } = regroup(page.deliveries, page.endpoint.batchSize);
    if (!change || (await this.#queue.regroup(change))) return { ...page, deliveries };
    // The page is stale: one of its events has been erased or given up since it was read.
    this.mayHaveMore = true;
    return { ...page, deliveries: [] };
  }
}
