import { firstCursor, receiptTypes } from '@pushmesh/contracts';
import type { Queryable } from '../db/database.ts';
import { indexedLimit } from '../db/hints.ts';
import { eventTypeSql, LAST_ID } from '../db/values.ts';
import { Prisma } from '../generated/client.ts';
import { addChangesSql, joinDeviceThenSql } from './add.ts';
import { bucketOfSql } from './delays.ts';

const { sql } = Prisma;

/**
 * Every batch updates the same few thousand groups, so larger batches are cheaper. But a long transaction
 * delays the feeds.
 */
const BATCH_DEVICES = 40_000;
const BATCH_RECEIPTS = 15_000;
/** A chunk costs about as much as this many devices, which matters when each has only one. */
const DEVICES_PER_CHUNK = 7;
const BATCH_COMMITS = 2000;
/** Each quarter of an hour has groups of its own, so a backlog of weeks, as after an upgrade, is taken a day at a time. */
const batchSpanSql = sql`interval '1 day'`;

/** The members of a finished row of `chunks` for which the provider accepted the push, in order. */
const acceptedSeqsSql = sql`
  CASE
    -- The slice makes Postgres fetch a long, out-of-line array once, and not at each use.
    WHEN outcome_status = 'successful' AND exceptions IS NULL THEN device_seqs[:]
    ELSE ARRAY(SELECT seq FROM members_with_status(chunks, '{successful}') ORDER BY seq)
  END`;

/**
 * The final SELECT of a batch whose step `queued` read up to `limit` rows. The WHERE is always true. It
 * forces all the reading to happen before the first write, since the feeds wait for a transaction from its
 * first write on.
 */
const isMoreLeftSql = (limit: number) => sql`
  SELECT count(*) = ${limit} OR count(*) FILTER (WHERE NOT fits) > 0 AS more
  FROM queued
  WHERE (SELECT count(*) FROM bounded) >= 0`;

/** Counts a batch of the app's finished chunks, up to that row of `uncounted_chunks`. True if more are left. */
export async function countChunks(tx: Queryable, appId: string, lastId: bigint): Promise<boolean> {
  const [{ more }] = await tx.$queryRaw<[{ more: boolean }]>`
    WITH queued AS MATERIALIZED (
      SELECT id, chunk_ids,
        sum(weight) OVER so_far - weight < ${BATCH_DEVICES}
          AND finished_at - min(finished_at) OVER so_far < ${batchSpanSql} AS fits
      FROM (
        SELECT id, chunk_ids, finished_at, devices + ${DEVICES_PER_CHUNK}::int * cardinality(chunk_ids) AS weight
        FROM uncounted_chunks
        WHERE app_id = ${appId}::uuid AND id <= ${lastId}
        ORDER BY id
        LIMIT ${BATCH_COMMITS}
      ) first
      WINDOW so_far AS (ORDER BY id)
    ), changes AS MATERIALIZED (
      SELECT notification_id, bulk, accepted_at, 1 AS accepted, coalesce(can_confirm, false)::int AS confirmable,
        0 AS received, 0 AS clicked, NULL::int AS bucket, device.*
      FROM (
        SELECT notification_id, bulk, finished_at AS accepted_at, unnest(${acceptedSeqsSql}) AS device_seq
        FROM chunks
        WHERE id = ANY (ARRAY(SELECT unnest(chunk_ids) FROM queued WHERE fits)) AND unreported IS NULL
      ) push
      ${joinDeviceThenSql}
    ), ${addChangesSql(appId)}, dequeued AS (
      DELETE FROM uncounted_chunks
      WHERE app_id = ${appId}::uuid AND id = ANY (ARRAY(SELECT id FROM queued WHERE fits))
    )
    ${isMoreLeftSql(BATCH_COMMITS)}`;
  return more;
}

/** The last of the app's receipts that has been processed, as a row of `position` and `id`. */
export const cursorSql = (appId: Prisma.Sql) => sql`(
  coalesce((SELECT position FROM report_cursors WHERE app_id = ${appId}), ${firstCursor.position}::bigint),
  coalesce((SELECT event_id FROM report_cursors WHERE app_id = ${appId}), ${firstCursor.id}::uuid)
)`;

/** The predicate of the index of the feed, which is in order only within a type, and only by position. */
export const isReceiptOfTypeSql = (type: Prisma.Sql) =>
  sql`type = ${type} AND type IN (${eventTypeSql(...receiptTypes)})`;

/** The next receipts after the cursor: from their events, or from the copies of those that are gone. */
function nextReceiptsSql(app: Prisma.Sql, lastPosition: bigint) {
  const nextSql = (table: string, device: string, condition: Prisma.Sql) => sql`
    SELECT position, id, type, notification_id, created_at, ${Prisma.raw(device)}
    FROM ${Prisma.raw(table)}
    WHERE app_id = ${app} AND ${condition} AND (position, id) > ${cursorSql(app)} AND position <= ${lastPosition}
    ORDER BY position
    FETCH FIRST ${indexedLimit(BATCH_RECEIPTS)} ROWS WITH TIES`;
  const seqOfEvent = '(SELECT seq FROM devices WHERE id = device_id AND app_id = events.app_id)';
  return sql`
    SELECT DISTINCT ON (position, id) *
    FROM (
      (${nextSql('uncounted_receipts', 'device_seq', sql`true`)})
      UNION ALL
      SELECT event.*
      FROM unnest(${receiptTypes}::text[]) AS wanted,
        LATERAL (${nextSql('events', seqOfEvent, isReceiptOfTypeSql(sql`wanted`))}) event
    ) receipt
    ORDER BY position, id, device_seq NULLS LAST
    LIMIT ${BATCH_RECEIPTS}`;
}

/**
 * Each receipt of the step `receipts` with the chunk in which its push was accepted, or is still being sent.
 *
 * Looking a chunk up for each receipt would read its 500 members each time. So a notification's receipts are
 * sorted by device, and each chunk takes those within its range. `width_bucket` is a binary search in a
 * sorted array.
 *
 * OFFSET 0 unpacks each chunk's members once, and not for each receipt.
 */
const withChunksSql = (app: Prisma.Sql) => sql`
  SELECT notification_id, bulk, accepted_at, is_counted,
    seqs[place] AS device_seq, times[place] AS created_at, clicks[place] AS is_click
  FROM (
    SELECT notification_id, array_agg(device_seq) AS seqs, array_agg(created_at) AS times,
      array_agg(type = ${eventTypeSql('delivery.clicked')}) AS clicks
    FROM (SELECT * FROM receipts ORDER BY notification_id, device_seq) sorted
    GROUP BY notification_id
  ) own, LATERAL (
    SELECT bulk, finished_at AS accepted_at,
      width_bucket(first_seq - 1, seqs) + 1 AS first_place, width_bucket(last_seq, seqs) AS last_place,
      CASE WHEN finished_at IS NULL THEN device_seqs[:] ELSE ${acceptedSeqsSql} END AS members,
      finished_at IS NOT NULL
        AND id NOT IN (SELECT unnest(chunk_ids) FROM uncounted_chunks WHERE app_id = ${app}) AS is_counted
    FROM chunks
    WHERE notification_id = own.notification_id AND last_seq >= seqs[1] AND first_seq <= seqs[cardinality(seqs)]
      AND width_bucket(last_seq, seqs) > width_bucket(first_seq - 1, seqs) AND unreported IS NULL
    OFFSET 0
  ) chunk, generate_series(first_place, last_place) AS place
  WHERE members[width_bucket(seqs[place], members)] = seqs[place]`;

/**
 * Counts a batch of the app's receipts and clicks, up to that position of the feed. True if more may be left.
 * One whose push is not counted yet waits in `uncounted_receipts`. One whose push was never accepted counts nowhere.
 */
export async function countReceipts(tx: Queryable, appId: string, lastPosition: bigint): Promise<boolean> {
  const app = sql`${appId}::uuid`;
  const [{ more }] = await tx.$queryRaw<[{ more: boolean }]>`
    WITH queued AS MATERIALIZED (
      SELECT *, max(created_at) OVER so_far - first_value(created_at) OVER so_far < ${batchSpanSql} AS fits
      FROM (${nextReceiptsSql(app, lastPosition)}) first
      WINDOW so_far AS (ORDER BY position, id)
    ), next AS (
      SELECT * FROM queued WHERE fits
    ), last AS MATERIALIZED (
      SELECT position, id FROM next ORDER BY position DESC, id DESC LIMIT 1
    ), waiting AS MATERIALIZED (
      SELECT * FROM uncounted_receipts WHERE app_id = ${app} AND position IS NULL ORDER BY id LIMIT ${BATCH_RECEIPTS}
    ), receipts AS (
      SELECT notification_id, device_seq, created_at, type FROM next WHERE device_seq IS NOT NULL
      UNION ALL
      SELECT notification_id, device_seq, created_at, type FROM waiting
    ), matched AS MATERIALIZED (
      ${withChunksSql(app)}
    ), changes AS MATERIALIZED (
      SELECT notification_id, bulk, accepted_at, 0 AS accepted,
        -- A receipt proves that its device could confirm, whatever we believed.
        (NOT is_click AND can_confirm IS NOT true)::int AS confirmable,
        (NOT is_click)::int AS received, is_click::int AS clicked,
        CASE WHEN NOT is_click THEN ${bucketOfSql('created_at - accepted_at')} END AS bucket, device.*
      FROM matched push
      ${joinDeviceThenSql}
      WHERE is_counted
    ), ${addChangesSql(appId)}, removed AS (
      DELETE FROM uncounted_receipts
      WHERE id = ANY (ARRAY(
        SELECT id FROM waiting
        UNION ALL
        SELECT id FROM uncounted_receipts
        WHERE app_id = ${app} AND (position, id) <= (SELECT position, id FROM last)
        UNION ALL
        -- An event that was deleted while it was being counted leaves a copy behind the cursor.
        SELECT id FROM uncounted_receipts WHERE app_id = ${app} AND (position, id) <= ${cursorSql(app)}
      ))
    ), postponed AS (
      INSERT INTO uncounted_receipts (app_id, notification_id, device_seq, created_at, type)
      SELECT ${app}, notification_id, device_seq, created_at,
        CASE WHEN is_click THEN ${eventTypeSql('delivery.clicked')} ELSE ${eventTypeSql('delivery.received')} END
      FROM matched
      WHERE NOT is_counted
    ), moved AS (
      INSERT INTO report_cursors (app_id, position, event_id)
      SELECT ${app}, position, id FROM last
      ON CONFLICT (app_id) DO UPDATE SET position = excluded.position, event_id = excluded.event_id
    )
    ${isMoreLeftSql(BATCH_RECEIPTS)}`;
  // Mark the last commit as counted in full, so that a look for new receipts need not read its rows.
  if (!more)
    await tx.$executeRaw`
      UPDATE report_cursors SET event_id = ${LAST_ID}::uuid WHERE app_id = ${app} AND position = ${lastPosition}`;
  return more;
}
