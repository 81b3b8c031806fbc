import { setTimeout as delay } from 'node:timers/promises';
import { receiptTypes } from '@pushmesh/contracts';
import type { Database, Queryable } from '../db/database.ts';
import { firstIdAt, LAST_ID } from '../db/values.ts';
import { waitForWriters } from '../db/writers.ts';
import { Prisma } from '../generated/client.ts';
import { countChunks, countReceipts, cursorSql, isReceiptOfTypeSql } from './count.ts';

const { sql } = Prisma;

/**
 * Where an app's uncounted work ends at present. Null means that there is none of that kind. In
 * `findBacklogs`, OFFSET 0 runs each subquery once for each app, and not again for the outer WHERE.
 */
interface Backlog {
  appId: string;
  lastChunksId: bigint | null;
  lastPosition: bigint | null;
}

const findBacklogs = (db: Queryable, condition: Prisma.Sql) => db.$queryRaw<Backlog[]>`
  SELECT *
  FROM (
    SELECT id AS "appId",
      (SELECT max(id) FROM uncounted_chunks WHERE app_id = apps.id) AS "lastChunksId",
      greatest(
        (SELECT max(coalesce(position, 0)) FROM uncounted_receipts WHERE app_id = apps.id),
        (
          SELECT max(position)
          FROM unnest(${receiptTypes}::text[]) AS wanted, LATERAL (
            SELECT position FROM events
            WHERE app_id = apps.id AND ${isReceiptOfTypeSql(sql`wanted`)}
            ORDER BY position DESC
            LIMIT 1
          ) last
          WHERE (position, ${LAST_ID}::uuid) > ${cursorSql(sql`apps.id`)}
        )
      ) AS "lastPosition"
    FROM apps
    WHERE ${condition}
    OFFSET 0
  ) backlog
  WHERE "lastChunksId" IS NOT NULL OR "lastPosition" IS NOT NULL`;

export const findAppsToCount = async (db: Queryable) =>
  (await findBacklogs(db, sql`true`)).map(({ appId }) => appId);

/** No batch is begun after this long. */
const CATCH_UP_MS = 1000;
const LOCK_POLL_MS = 20;

/** Runs a batch unless somebody else is counting for the app, in which case it waits a little. True if more is left. */
async function runBatch(db: Database, appId: string, batch: (tx: Queryable) => Promise<boolean>) {
  const more = await db.$transaction(async (tx) => {
    // Sequential scans are off, since a table that is empty when a batch is planned can have thousands of
    // rows before it ends.
    const [{ locked }] = await tx.$queryRaw<[{ locked: boolean }]>`
      SELECT pg_try_advisory_xact_lock(hashtextextended(${`report ${appId}`}, 0)) AS locked,
        set_config('enable_seqscan', 'off', true)`;
    return locked ? batch(tx) : undefined;
  });
  return more ?? delay(LOCK_POLL_MS, true);
}

/**
 * Counts the app's pushes and receipts into the report, for about a second. True if all that had been committed before
 * the call is counted. Any number of processes may call it at once, and a batch commits whole or not at all.
 */
export async function catchUp(db: Database, appId: string): Promise<boolean> {
  const deadline = performance.now() + CATCH_UP_MS;
  const [backlog] = await findBacklogs(db, sql`id = ${appId}::uuid`);
  if (!backlog) return true;
  // Wait for writers: one may be about to commit a receipt with an earlier position, or a device's change
  // from before one of these pushes.
  if (!(await waitForWriters(db, CATCH_UP_MS))) return false;

  // Pushes come first, since a receipt counts only once its push has.
  for (const [count, last] of [
    [countChunks, backlog.lastChunksId],
    [countReceipts, backlog.lastPosition],
  ] as const) {
    if (last === null) continue;
    while (await runBatch(db, appId, (tx) => count(tx, appId, last)))
      if (performance.now() > deadline) return false;
  }
  return true;
}

/** Whether all apps together have made at least this many events, such as receipts, in the last second. */
export async function hasManyRecentEvents(db: Queryable, count: number): Promise<boolean> {
  const rows = await db.$queryRaw<unknown[]>`
    SELECT 1 FROM events WHERE id > ${firstIdAt(new Date(Date.now() - 1000))}::uuid
    ORDER BY id OFFSET ${count - 1} LIMIT 1`;
  return rows.length > 0;
}
