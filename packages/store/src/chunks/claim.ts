import type { ChunkSource, Content, LaneJob } from '@pushmesh/contracts';
import { asArray, hotQuery, type Queryable } from '../db/database.ts';
import { leaseEndSql, mayTakeSql } from '../db/lease.ts';
import { Prisma } from '../generated/client.ts';

const { sql } = Prisma;

export interface ClaimedChunk {
  id: string;
  notificationId: string;
  seqs: number[];
  attempt: number;
  /** The time to live that was left at the claim. */
  expiresInMs: number;
  notification: {
    content: Content;
    ttlSeconds: number;
    capped: boolean;
    canceled: boolean;
    /** The users that it is for, if it was sent to users. */
    userIds: string[] | null;
  };
}

export interface Claim {
  source: ChunkSource;
  lease: string;
  /** How many devices to take, though one chunk is taken whatever its size. */
  devices: number;
  /** What this process still works on. Its lease may have lapsed while Postgres was away. */
  except: string[];
}

/** Leases due chunks: a bulk source gives one, of the notification whose turn it is; the others give many. */
export async function claimChunks(
  db: Queryable,
  claim: Claim,
): Promise<{ chunks: ClaimedChunk[]; more: boolean }> {
  const { appId, lane, provider, bulk } = claim.source;
  const due = sql`
    provider = ${provider} AND finished_at IS NULL AND due_at <= now() AND ${mayTakeSql(db)}
    AND id <> ALL (${asArray(claim.except, 'uuid')})`;

  // A throttle may catch up on a second that the sweep lost it, and no more.
  const inTurn = sql`
    turn AS (
      SELECT n.id AS notification_id FROM notifications n, LATERAL (
        SELECT FROM chunks WHERE notification_id = n.id AND bulk AND ${due} ORDER BY due_at, id LIMIT 1
      ) has_work
      WHERE n.app_id = ${appId}::uuid AND n.lane = ${lane} AND n.bulk AND n.completed_at IS NULL
        AND n.next_turn_at <= clock_timestamp()
      ORDER BY n.next_turn_at LIMIT 1 FOR NO KEY UPDATE OF n
    ), picked AS (
      SELECT id, size FROM chunks WHERE notification_id = (SELECT notification_id FROM turn) AND bulk AND ${due}
      ORDER BY due_at, id LIMIT 1 FOR UPDATE SKIP LOCKED
    ), turned AS (
      UPDATE notifications SET next_turn_at = CASE
        WHEN throttle_per_minute IS NULL OR canceled_at IS NOT NULL THEN clock_timestamp()
        ELSE CASE WHEN next_turn_at > now() - interval '1 s' THEN next_turn_at ELSE now() END
          + picked.size * interval '1 min' / throttle_per_minute END
      FROM picked WHERE notifications.id = (SELECT notification_id FROM turn)
    )`;
  const oldestFirst = sql`
    seen AS (
      SELECT id, size, sum(size) OVER (ORDER BY due_at, id) AS total FROM (
        SELECT id, size, due_at FROM chunks WHERE app_id = ${appId}::uuid AND lane = ${lane} AND NOT bulk AND ${due}
        ORDER BY due_at LIMIT ${claim.devices} FOR UPDATE SKIP LOCKED
      ) due
    ), picked AS (SELECT id FROM seen WHERE total <= ${claim.devices} OR total = size)`;
  const more = bulk ? sql`count(*) > 0` : sql`EXISTS (SELECT FROM seen WHERE total >= ${claim.devices})`;

  const [claimed] = await hotQuery<[{ chunks: ClaimedChunk[]; more: boolean }]>(db)`
    WITH ${bulk ? inTurn : oldestFirst}, claimed AS (
      UPDATE chunks SET lease = ${claim.lease}::uuid, due_at = ${leaseEndSql}, held = false,
        expires_at = coalesce(expires_at, now() + (SELECT ttl_seconds FROM notifications WHERE id = notification_id) * interval '1 s')
      WHERE id = ANY (ARRAY(SELECT id FROM picked))
      RETURNING id, notification_id AS "notificationId", device_seqs AS seqs, attempt,
        extract(epoch FROM expires_at - now()) * 1000 AS "expiresInMs", (
          SELECT to_json(n) FROM (
            SELECT content, ttl_seconds AS "ttlSeconds", capped, canceled_at IS NOT NULL AS canceled,
              CASE WHEN audience ->> 'kind' = 'users' THEN audience -> 'ids' END AS "userIds"
            FROM notifications WHERE id = notification_id
          ) n
        ) AS notification
    )
    SELECT coalesce(json_agg(claimed), '[]') AS chunks, ${more} AS more FROM claimed`;
  return claimed;
}

/** Moves the end of the leases that are still ours. A chunk that is being recorded needs none. */
export async function renewLeases(db: Queryable, ids: string[], leases: string[]): Promise<void> {
  await db.$executeRaw`
    UPDATE chunks SET due_at = ${leaseEndSql} WHERE id = ANY (ARRAY(
      SELECT id FROM chunks WHERE id = ANY (${asArray(ids, 'uuid')}) AND lease = ANY (${asArray(leases, 'uuid')})
      FOR UPDATE SKIP LOCKED
    ))`;
}

/** Renews one lease, and says whether all its chunks are still under it. */
export const keepLease = async (db: Queryable, ids: string[], lease: string) =>
  (await db.$executeRaw`
    UPDATE chunks SET due_at = ${leaseEndSql} WHERE id = ANY (${asArray(ids, 'uuid')}) AND lease = ${lease}::uuid`) ===
  ids.length;

/** Gives back chunks of which nothing was sent. */
export async function releaseChunks(db: Queryable, ids: string[], lease: string): Promise<void> {
  await db.$executeRaw`
    UPDATE chunks SET lease = NULL, due_at = now() WHERE id = ANY (${asArray(ids, 'uuid')}) AND lease = ${lease}::uuid`;
}

/** Everywhere that work is due, and for how long it has been. It hops through the index from source to source. */
export const findDueWork = (db: Queryable) => hotQuery<(LaneJob & { waitedSeconds: number })[]>(db)`
  WITH RECURSIVE source AS (
    (SELECT app_id, provider, lane, bulk, due_at FROM chunks WHERE finished_at IS NULL ORDER BY 1, 2, 3, 4, 5 LIMIT 1)
    UNION ALL
    SELECT next.* FROM source, LATERAL (
      SELECT app_id, provider, lane, bulk, due_at FROM chunks
      WHERE finished_at IS NULL AND (app_id, provider, lane, bulk) > (source.app_id, source.provider, source.lane, source.bulk)
      ORDER BY 1, 2, 3, 4, 5 LIMIT 1
    ) next
  )
  SELECT 'send' AS kind, app_id AS "appId", lane, provider, bulk, extract(epoch FROM now() - due_at)::float8 AS "waitedSeconds"
  FROM source WHERE due_at <= now()
  UNION ALL
  SELECT 'plan', app_id, lane, NULL, NULL, extract(epoch FROM now() - min(send_after))::float8
  FROM notifications WHERE plan_cursor IS NOT NULL AND send_after <= now() GROUP BY app_id, lane`;
