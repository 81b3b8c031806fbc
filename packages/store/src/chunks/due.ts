import type { LaneJob } from '@pushmesh/contracts';
import { hotQuery, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { claimableAtSql, isOpenSql } from './states.ts';

const firstOpenChunkSql = (condition: Prisma.Sql) => Prisma.sql`
  SELECT app_id, provider, lane, bulk, ${claimableAtSql} AS claimable_at FROM chunks
  WHERE ${isOpenSql} AND ${condition}
  ORDER BY app_id, provider, lane, bulk, claimable_at
  LIMIT 1`;

const isOfLaterSource = Prisma.sql`
  (app_id, provider, lane, bulk) > (source.app_id, source.provider, source.lane, source.bulk)`;

/**
 * Everywhere that work is due, and for how long it has been. The recursion reads one index entry for each source,
 * where a GROUP BY would read every open chunk.
 */
export const findDueWork = (db: Queryable) => hotQuery<(LaneJob & { waitedSeconds: number })[]>(db)`
  WITH RECURSIVE source AS (
    (${firstOpenChunkSql(Prisma.sql`true`)})
    UNION ALL
    SELECT next.* FROM source, LATERAL (${firstOpenChunkSql(isOfLaterSource)}) next
  )
  SELECT 'send' AS kind, app_id AS "appId", lane, provider, bulk,
    extract(epoch FROM now() - claimable_at)::float8 AS "waitedSeconds"
  FROM source
  WHERE claimable_at <= now()
  UNION ALL
  SELECT 'plan', app_id, lane, NULL, NULL, extract(epoch FROM now() - min(send_after))::float8
  FROM notifications
  WHERE plan_cursor IS NOT NULL AND send_after <= now()
  GROUP BY app_id, lane`;
