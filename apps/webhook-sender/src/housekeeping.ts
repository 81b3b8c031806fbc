import { repeat } from '@pushmesh/runtime';
import {
  announceFinishedHours,
  findEndpointsWithExpired,
  giveUpExpired,
  purgeEvents,
  purgeOrphanedDeliveries,
  readWebhookHealth,
} from '@pushmesh/store/webhooks';
import { maxAgeSeconds } from '@pushmesh/webhooks';
import type { Context } from './context.ts';
import { backlog, givenUp, openBreakers } from './metrics.ts';

/**
 * Every replica runs these; the statements keep out of each other's way. Returns the function that ends them.
 */
export function startHousekeeping({ db, log, settings }: Context): () => Promise<unknown> {
  const maxAge = maxAgeSeconds(settings.PUSHMESH_WEBHOOK_RETRY_SECONDS);
  const stops = [
    repeat(log, 'giving up', 5000, async (stopping) => {
      for (const endpointId of await findEndpointsWithExpired(db, maxAge)) {
        for (let count; !stopping.aborted && (count = await giveUpExpired(db, endpointId, maxAge));) {
          givenUp.inc({ reason: 'age' }, count);
          log.warn({ endpointId, count }, 'deliveries given up for their age');
        }
      }
    }),
    repeat(log, 'measuring', 15_000, async () => {
      const health = await readWebhookHealth(db);
      backlog.set(health.backlog);
      openBreakers.set(health.openBreakers);
    }),
    repeat(log, 'announcing hours', 15_000, () => announceFinishedHours(db)),
    repeat(log, 'clearing deleted endpoints', 15_000, async (stopping) => {
      while (!stopping.aborted && (await purgeOrphanedDeliveries(db)) > 0);
    }),
    // Seldom, since each pass steps over all the old events that give-ups keep.
    repeat(log, 'retention', 600_000, async (stopping) => {
      let after: string | undefined;
      while (!stopping.aborted && (after = await purgeEvents(db, settings.PUSHMESH_RETENTION_DAYS, after)));
    }),
  ];
  return () => Promise.all(stops.map((stop) => stop()));
}
