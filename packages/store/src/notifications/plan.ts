import type { Audience, Lane, SegmentRefs, SendOptions } from '@pushmesh/contracts';
import { PAGE_DEVICES } from '../audiences/pages.ts';
import { insertChunksSql, type NewChunk } from '../chunks/insert.ts';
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
  options: SendOptions;
}

/** About how many devices one round reads for the notifications that have not begun. */
const ROUND_DEVICES = 2 * PAGE_DEVICES;

/**
 * What to plan next: a round's worth of new notifications, and the two least advanced of those that have begun,
 * so that neither kind waits for the other. A list of ids is weighed by its size, as it may name few devices now.
 */
export function findUnplanned(db: Queryable, appId: string, lane: Lane) {
  const inLane = Prisma.sql`app_id = ${appId}::uuid AND lane = ${lane}`;
  return db.$queryRaw<UnplannedNotification[]>`
    WITH fresh AS (
      SELECT id, send_after, CASE
        WHEN target ->> 'target' IN ('segments', 'filters') THEN ${PAGE_DEVICES}::int
        ELSE greatest(estimate, pg_column_size(audience) / 10)
      END AS devices
      FROM notifications
      WHERE ${inLane} AND plan_cursor = 0 AND send_after <= now()
      ORDER BY send_after
      LIMIT 500
    ), chosen AS (
      SELECT id
      FROM (SELECT id, sum(devices) OVER (ORDER BY send_after, id) - devices AS before FROM fresh) running
      WHERE before < ${ROUND_DEVICES}
      UNION ALL
      (SELECT id FROM notifications WHERE ${inLane} AND plan_cursor > 0 ORDER BY plan_cursor LIMIT 2)
    )
    SELECT id, app_id AS "appId", request_id AS "requestId", lane, audience, options,
      (SELECT target FROM segment_uses WHERE holder_id = id LIMIT 1) AS segments,
      plan_cursor::float8 AS cursor, recipients + skipped AS planned,
      coalesce(started_at, now()) AS "startedAt", send_after AS "sendAfter"
    FROM notifications
    WHERE id = ANY (ARRAY(SELECT id FROM chosen))`;
}

export interface PlannedPage {
  notification: UnplannedNotification;
  chunks: NewChunk[];
  recipients: number;
  bulk: boolean;
  nextCursor: number | null;
}

/** The rules that a scheduled send's first page was read with, which hold for all its other pages. */
const rulesToKeep = ({ segments, audience }: UnplannedNotification) =>
  segments && { include: audience.kind === 'rule' ? audience.include : undefined, exclude: audience.exclude };

/**
 * Stores each page's chunks and moves its cursor. Leaves out those where another replica, or a cancellation, came
 * first. The rows are locked in order, or two writers could deadlock. It fires the triggers `complete` and
 * `report` on notifications.
 */
export async function savePlannedPages(db: Queryable, pages: PlannedPage[]): Promise<PlannedPage[]> {
  const moves = pages.map(({ notification, recipients, bulk, nextCursor }) => {
    const { id, cursor, startedAt } = notification;
    return { id, cursor, startedAt, recipients, bulk, nextCursor, rules: rulesToKeep(notification) };
  });
  const chunks = pages.flatMap((page) => page.chunks);
  const advanced = await db.$queryRaw<{ id: string }[]>`
    WITH move AS (
      SELECT * FROM json_to_recordset(${asJson(moves)}) AS (id uuid, cursor bigint, "startedAt" timestamptz,
        recipients int, bulk boolean, "nextCursor" bigint, rules jsonb)
    ), advanced AS (
      UPDATE notifications n
      SET plan_cursor = "nextCursor", recipients = n.recipients + move.recipients, bulk = n.bulk OR move.bulk,
        started_at = "startedAt", updated_at = now(),
        audience = CASE WHEN rules IS NULL THEN audience ELSE (audience::jsonb || rules)::json END
      FROM move
      WHERE n.id = move.id AND plan_cursor = cursor AND n.id = ANY (ARRAY(
        SELECT id FROM notifications WHERE id = ANY (ARRAY(SELECT id FROM move)) ORDER BY id FOR NO KEY UPDATE
      ))
      RETURNING n.id
    ), segments_released AS (
      DELETE FROM segment_uses WHERE holder_id = ANY (ARRAY(SELECT id FROM advanced))
    ), chunked AS (
      ${insertChunksSql(chunks, Prisma.sql`SELECT id FROM advanced`)}
    )
    SELECT id FROM advanced`;
  const ids = new Set(advanced.map(({ id }) => id));
  return pages.filter(({ notification }) => ids.has(notification.id));
}
