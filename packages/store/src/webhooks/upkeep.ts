import { firstIdAt, type Database, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { withEndpointLocked } from './endpoints.ts';
import { byDueTimeSql, indexedLimit } from './hints.ts';

const { sql } = Prisma;

const BATCH = 2000;

/**
 * Means `queued_at < cutoff`. Each side of the OR has an index: first attempts by due time, retries by age.
 */
function expiredSql(maxAgeSeconds: number) {
  const cutoff = sql`now() - ${maxAgeSeconds}::float8 * interval '1 s'`;
  return sql`(due_at < ${cutoff} OR (due_at > queued_at AND queued_at < ${cutoff}))`;
}

export async function findEndpointsWithExpired(db: Queryable, maxAgeSeconds: number): Promise<string[]> {
  const rows = await db.$queryRaw<{ id: string }[]>`
    SELECT id
    FROM endpoints
    -- The first entry of each of the two indexes that expiredSql() uses.
    WHERE least(
      (
        SELECT due_at
        FROM webhooks_pending
        WHERE endpoint_id = endpoints.id AND ${byDueTimeSql}
        ORDER BY due_at
        LIMIT 1
      ),
      (
        SELECT queued_at
        FROM webhooks_pending
        WHERE endpoint_id = endpoints.id AND due_at > queued_at
        ORDER BY queued_at
        LIMIT 1
      )
    ) < now() - ${maxAgeSeconds}::float8 * interval '1 s'`;
  return rows.map(({ id }) => id);
}

/** Gives up a batch of the deliveries that have waited too long, and returns how many. */
export const giveUpExpired = async (db: Database, endpointId: string, maxAgeSeconds: number) =>
  (await withEndpointLocked(
    db,
    endpointId,
    (tx) => tx.$executeRaw`
      UPDATE webhook_deliveries
      SET status = 'given_up', given_up_reason = 'age', due_at = NULL
      WHERE endpoint_id = ${endpointId}::uuid
        AND status = 'pending'
        -- An array is looked up in the primary key, where a join could scan the queue.
        AND id = ANY (ARRAY(
          SELECT id
          FROM webhooks_pending
          WHERE endpoint_id = ${endpointId}::uuid AND ${expiredSql(maxAgeSeconds)}
          LIMIT ${BATCH}
        ))`,
  )) ?? 0;

/**
 * Looks at the next old events after the id `after`, and deletes those that are neither pending nor given up
 * anywhere. Returns where to go on, or nothing at the end.
 * Fires `forget_webhooks`, which deletes their deliveries.
 */
export async function purgeEvents(db: Queryable, retentionDays: number, after?: string) {
  const lastId = firstIdAt(new Date(Date.now() - retentionDays * 86_400_000));
  const [{ last }] = await db.$queryRaw<[{ last: string | null }]>`
    WITH old AS MATERIALIZED (
      SELECT id, app_id, created_at
      FROM events
      WHERE id > ${after ?? firstIdAt(new Date(0))}::uuid AND id < ${lastId}::uuid
      ORDER BY id
      LIMIT ${indexedLimit(BATCH)}
      FOR UPDATE SKIP LOCKED
    ), needed AS (
      SELECT needed.id
      FROM (SELECT app_id, array_agg(id) AS ids FROM old GROUP BY app_id) own
      JOIN endpoints USING (app_id),
        LATERAL (
          SELECT id
          FROM webhook_deliveries
          WHERE status IN ('pending', 'given_up') AND endpoint_id = endpoints.id AND id = ANY (ids)
          -- Keeps this a lookup for each endpoint. Merged into the join, it could scan the whole backlog.
          OFFSET 0
        ) needed
      UNION ALL
      SELECT unnest(batch)
      FROM webhook_deliveries
      WHERE status IN ('pending', 'given_up')
        -- The predicate and the expression of the index of batches.
        AND batch IS NOT NULL
        AND time_slices(batch) && (SELECT time_slices(array_agg(id)) FROM old)
    ), purged AS (
      DELETE FROM events
      -- An array is looked up in the primary key, where a join could scan the table.
      WHERE id = ANY (ARRAY(
        SELECT id
        FROM old
        -- By Postgres's clock, which also decides whether a repeated receipt is still accepted.
        WHERE created_at < now() - ${retentionDays}::int * interval '1 day'
        EXCEPT
        SELECT id FROM needed
      ))
    )
    SELECT (SELECT id FROM old ORDER BY id DESC LIMIT 1) AS last`;
  return last ?? undefined;
}

/**
 * Deletes a batch of the deliveries of an endpoint that no longer exists, and returns how many. The recursion
 * reads one index entry for each endpoint, where DISTINCT would read the whole log.
 */
export const purgeOrphanedDeliveries = (db: Queryable) => db.$executeRaw`
  WITH RECURSIVE seen AS (
    (SELECT endpoint_id FROM webhook_deliveries ORDER BY endpoint_id LIMIT 1)
    UNION ALL
    SELECT next.*
    FROM seen,
      LATERAL (
        SELECT endpoint_id
        FROM webhook_deliveries
        WHERE endpoint_id > seen.endpoint_id
        ORDER BY endpoint_id
        LIMIT 1
      ) next
  ), orphan AS MATERIALIZED (
    SELECT endpoint_id
    FROM seen
    -- Unlike NOT EXISTS, this is checked row by row, so the recursion stops at the first orphan.
    WHERE (SELECT id FROM endpoints WHERE id = endpoint_id) IS NULL
    LIMIT 1
  )
  DELETE FROM webhook_deliveries
  WHERE endpoint_id = (SELECT endpoint_id FROM orphan)
    -- An array is looked up in the primary key, where a join could scan the log.
    AND id = ANY (ARRAY(
      SELECT id
      FROM webhook_deliveries
      WHERE endpoint_id = (SELECT endpoint_id FROM orphan)
      ORDER BY id
      LIMIT ${indexedLimit(BATCH)}
      FOR UPDATE SKIP LOCKED
    ))`;
