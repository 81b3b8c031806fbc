import type { Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { indexedLimit } from './hints.ts';

const { sql } = Prisma;

/** A backlog of fewer deliveries is counted exactly. */
const COUNTED_DELIVERIES = 100_000;
const SAMPLED_PAGES = 2000;

/**
 * Dashboards and metrics ask every few seconds, so a long backlog is estimated from a sample of the queue.
 */
async function countEvents(db: Queryable, where: Prisma.Sql): Promise<number> {
  const events = sql`coalesce(sum(coalesce(cardinality(batch), 1)), 0)::float8`;
  const [first] = await db.$queryRaw<[{ deliveries: number; events: number; pages: number }]>`
    SELECT count(*)::float8 AS deliveries, ${events} AS events,
      pg_relation_size('webhooks_pending') / current_setting('block_size')::float8 AS pages
    FROM (
      SELECT batch
      FROM webhooks_pending
      WHERE ${where}
      -- The order of the primary key, so that the scan skips other endpoints' backlogs.
      ORDER BY endpoint_id, id
      LIMIT ${indexedLimit(COUNTED_DELIVERIES)}
    ) first`;
  if (first.deliveries < COUNTED_DELIVERIES) return first.events;

  const share = Math.min(1, SAMPLED_PAGES / first.pages);
  // With the same pages each time, a backlog that stands still shows the same figure.
  const [sample] = await db.$queryRaw<[{ events: number }]>`
    SELECT ${events} AS events
    FROM webhooks_pending TABLESAMPLE SYSTEM (${share * 100}::real) REPEATABLE (0)
    WHERE ${where}`;
  return Math.max(first.events, Math.round(sample.events / share));
}

/** Events that will still be tried, in the order of `endpointIds`. */
export async function countPendingEvents(db: Queryable, endpointIds: string[]): Promise<number[]> {
  const counts = [];
  for (const id of endpointIds) counts.push(await countEvents(db, sql`endpoint_id = ${id}::uuid`));
  return counts;
}

export const readWebhookHealth = async (db: Queryable) => ({
  backlog: await countEvents(db, sql`true`),
  openBreakers: await db.endpoint.count({ where: { breakerOpenedAt: { not: null } } }),
});
