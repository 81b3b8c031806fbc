import type { Audience, Lane, SegmentRefs } from '@pushmesh/contracts';
import { insertChunksSql, type NewChunk } from '../chunks/split.ts';
import { asJson, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';

/** A notification that is due, and whose audience is not yet all in chunks. */
export interface UnplannedNotification {
  id: string;
  appId: string;
  requestId: string;
  lane: Lane;
  audience: Audience;
  /** Set for a scheduled send that has not begun, whose saved segments are still to be read. */
  segments: SegmentRefs | null;
  cursor: number;
  /** How many devices the earlier pages held. */
  planned: number;
  startedAt: Date;
  sendAfter: Date;
  ttlSeconds: number;
  localTimeSeconds: number | null;
  throttlePerMinute: number | null;
}

/** About how many devices one round reads for the notifications that have not begun. */
const ROUND_DEVICES = 40_000;

/** A few that have begun, those least far first, and a round's worth of new ones: neither waits for the others. */
export function findUnplanned(db: Queryable, appId: string, lane: Lane) {
  const unplanned = Prisma.sql`FROM notifications WHERE app_id = ${appId}::uuid AND lane = ${lane}`;
  return db.$queryRaw<UnplannedNotification[]>`
    WITH fresh AS (
      SELECT id, send_after, CASE WHEN target ->> 'target' IN ('segments', 'filters') THEN 20000
        ELSE greatest(estimate, pg_column_size(audience) / 10) END AS devices
      ${unplanned} AND plan_cursor = 0 AND send_after <= now() ORDER BY send_after LIMIT 500
    ), chosen AS (
      SELECT id FROM (SELECT id, sum(devices) OVER (ORDER BY send_after, id) - devices AS before FROM fresh) running
      WHERE before < ${ROUND_DEVICES}
      UNION ALL (SELECT id ${unplanned} AND plan_cursor > 0 ORDER BY plan_cursor LIMIT 2)
    )
    SELECT id, app_id AS "appId", request_id AS "requestId", lane, audience, plan_cursor::float8 AS cursor,
      (SELECT target FROM segment_uses WHERE holder_id = id LIMIT 1) AS segments,
      recipients + skipped AS planned, coalesce(started_at, now()) AS "startedAt", send_after AS "sendAfter",
      ttl_seconds AS "ttlSeconds", local_time_seconds AS "localTimeSeconds", throttle_per_minute AS "throttlePerMinute"
    FROM notifications WHERE id = ANY (ARRAY(SELECT id FROM chosen))`;
}

export interface PlannedPage {
  notification: UnplannedNotification;
  chunks: NewChunk[];
  recipients: number;
  bulk: boolean;
  nextCursor: number | null;
}

/** Stores each page's chunks and moves its cursor. Leaves out those where another replica, or a cancellation, came first. */
export async function savePlannedPages(db: Queryable, pages: PlannedPage[]): Promise<PlannedPage[]> {
  const moves = pages.map(
    ({ notification: { id, cursor, startedAt, segments, audience }, recipients, bulk, nextCursor }) => ({
      id,
      cursor,
      startedAt,
      recipients,
      bulk,
      nextCursor,
      // The rules that the first page was read with hold for all the others.
      rules: segments && {
        include: audience.kind === 'rule' ? audience.include : undefined,
        exclude: audience.exclude,
      },
    }),
  );
  const advanced = await db.$queryRaw<{ id: string }[]>`
    WITH move AS (
      SELECT * FROM json_to_recordset(${asJson(moves)})
        AS (id uuid, cursor bigint, "startedAt" timestamptz, recipients int, bulk boolean, "nextCursor" bigint, rules jsonb)
    ), advanced AS (
      UPDATE notifications n SET plan_cursor = "nextCursor", recipients = n.recipients + move.recipients,
        bulk = n.bulk OR move.bulk, started_at = "startedAt", updated_at = now(),
        audience = CASE WHEN rules IS NULL THEN audience ELSE (audience::jsonb || rules)::json END
      FROM move WHERE n.id = move.id AND plan_cursor = cursor AND n.id = ANY (ARRAY(
        SELECT id FROM notifications WHERE id = ANY (ARRAY(SELECT id FROM move)) ORDER BY id FOR NO KEY UPDATE
      ))
      RETURNING n.id
    ), released AS (
      DELETE FROM segment_uses WHERE holder_id = ANY (ARRAY(SELECT id FROM advanced))
    ), chunked AS (${insertChunksSql(asJson(pages.flatMap((page) => page.chunks)), Prisma.sql`SELECT id FROM advanced`)})
    SELECT id FROM advanced`;
  const ids = new Set(advanced.map(({ id }) => id));
  return pages.filter(({ notification }) => ids.has(notification.id));
}
