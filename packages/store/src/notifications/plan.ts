import type { Audience, Lane } from '@pushmesh/contracts';
import { insertChunksSql, type NewChunk } from '../chunks/split.ts';
import { asJson, type Queryable } from '../database.ts';
import { Prisma } from '../generated/client.ts';

/** A notification that is due, and whose audience is not yet all in chunks. */
export interface UnplannedNotification {
  id: string;
  appId: string;
  requestId: string;
  lane: Lane;
  audience: Audience;
  cursor: number;
  /** How many devices the earlier pages held. */
  planned: number;
  startedAt: Date;
  sendAfter: Date;
  ttlSeconds: number;
  localTimeSeconds: number | null;
  throttlePerMinute: number | null;
}

/** Those that have come least far are first, so that a small audience is not planned behind a large one. */
export const findUnplanned = (db: Queryable, appId: string, lane: Lane) => db.$queryRaw<
  UnplannedNotification[]
>`
  SELECT id, app_id AS "appId", request_id AS "requestId", lane, audience, plan_cursor::float8 AS cursor,
    recipients + skipped AS planned, coalesce(started_at, now()) AS "startedAt", send_after AS "sendAfter",
    ttl_seconds AS "ttlSeconds", local_time_seconds AS "localTimeSeconds", throttle_per_minute AS "throttlePerMinute"
  FROM notifications
  WHERE plan_cursor IS NOT NULL AND send_after <= now() AND app_id = ${appId}::uuid AND lane = ${lane}
  ORDER BY plan_cursor, send_after LIMIT 4`;

/** Stores a page's chunks and moves the cursor. False if another replica, or a cancellation, came first. */
export async function savePlannedPage(
  db: Queryable,
  notification: UnplannedNotification,
  page: { chunks: NewChunk[]; recipients: number; bulk: boolean; nextCursor: number | null },
): Promise<boolean> {
  const advanced = await db.$queryRaw<unknown[]>`
    WITH advanced AS (
      UPDATE notifications SET plan_cursor = ${page.nextCursor}, recipients = recipients + ${page.recipients},
        bulk = bulk OR ${page.bulk}, started_at = ${notification.startedAt}, updated_at = now()
      WHERE id = ${notification.id}::uuid AND plan_cursor = ${notification.cursor}
      RETURNING id
    ), chunked AS (${insertChunksSql(asJson(page.chunks), Prisma.sql`SELECT id FROM advanced`)})
    SELECT id FROM advanced`;
  return advanced.length > 0;
}
