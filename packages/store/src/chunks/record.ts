import { asJson, hotQuery, type Queryable } from '../db/database.ts';
import { addToCountersSql } from '../notifications/counters.ts';
import { leaseEndSql } from '../db/lease.ts';

/** Members of a finished chunk that go on in a new one. */
export interface FollowUp {
  id: string;
  seqs: number[];
  attempt: number;
  /** Left out, they are still in flight, and the new chunk stays under the same lease. */
  delayMs?: number;
  held?: boolean;
  /** Set if the devices have moved to another provider. */
  provider?: string;
}

export interface ChunkRecord {
  id: string;
  lease: string;
  outcome: string;
  exceptions?: Record<number, string>;
  /** The final outcomes, counted by "<device type>:<status>[:<reason>]". */
  counts: Record<string, number>;
  followUps: FollowUp[];
}

/**
 * Finishes chunks, counts their outcomes and queues their retries, in one commit. A chunk whose lease has
 * passed to another worker is left alone, so nothing counts twice. Returns the notifications that it completed.
 */
export function recordChunks(db: Queryable, records: ChunkRecord[]) {
  return hotQuery<{ id: string; appId: string; requestId: string }[]>(db)`
    WITH given AS (
      SELECT * FROM json_to_recordset(${asJson(records)})
        AS (id uuid, lease uuid, outcome text, exceptions jsonb, counts json, "followUps" json)
    ), finished AS (
      UPDATE chunks c SET finished_at = now(), lease = NULL, outcome = given.outcome, exceptions = given.exceptions
      FROM given WHERE c.id = ANY (ARRAY(SELECT id FROM given)) AND c.id = given.id AND c.lease = given.lease
      RETURNING notification_id, app_id, lane, provider, bulk, expires_at, given.lease, counts, "followUps"
    ), changes AS (
      SELECT notification_id, split_part(key, ':', 2) AS counter, key AS breakdown_key, value::int AS amount
      FROM finished LEFT JOIN json_each_text(counts) ON true
    ), ${addToCountersSql}, followed AS (
      INSERT INTO chunks (id, notification_id, app_id, lane, provider, bulk, device_seqs, first_seq, last_seq, size,
        attempt, held, expires_at, lease, due_at)
      SELECT next.id, notification_id, app_id, lane, coalesce(next.provider, finished.provider), bulk,
        seqs, seqs[1], seqs[cardinality(seqs)], cardinality(seqs), attempt, coalesce(held, false), expires_at, CASE WHEN "delayMs" IS NULL THEN lease END,
        CASE WHEN "delayMs" IS NULL THEN ${leaseEndSql}
          WHEN notification_id IN (SELECT id FROM counted WHERE canceled_at IS NOT NULL) THEN now()
          ELSE least(now() + "delayMs" * interval '1 ms', expires_at) END
      FROM finished, json_to_recordset("followUps")
        AS next (id uuid, seqs bigint[], attempt int, "delayMs" float8, held boolean, provider text)
    )
    SELECT id, app_id AS "appId", request_id AS "requestId" FROM counted WHERE completed_at IS NOT NULL`;
}
