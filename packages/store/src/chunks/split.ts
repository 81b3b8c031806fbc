import { randomUUIDv7 } from 'node:crypto';
import type { ChunkSource, Lane, ProviderName } from '@pushmesh/contracts';
import { Prisma } from '../generated/client.ts';
import type { DeliveryOutcome } from './states.ts';

export const CHUNK_DEVICES = 500;

export interface NewChunk extends ChunkSource {
  id: string;
  notificationId: string;
  /** In ascending order. */
  seqs: number[];
  /** Left out, the chunk is due at once. */
  dueAt?: Date;
  /** Left out, the time to live runs from the chunk's first claim. */
  ttlSeconds?: number;
  /** Set for devices that are left out: their chunk is finished from the start, and only says why. */
  outcome?: DeliveryOutcome;
}

export interface ChunkPlan {
  id: string;
  appId: string;
  lane: Lane;
  bulk: boolean;
  ttlSeconds: number;
  throttlePerMinute: number | null;
  /** A provider may want fewer devices in a chunk than `CHUNK_DEVICES`. */
  largestChunk(provider: ProviderName): number;
}

export interface PlannedGroup {
  provider: ProviderName;
  seqs: number[];
  /** Why they get no push, if so. */
  leftOut?: string;
  dueAt?: Date;
}

export function splitIntoChunks(plan: ChunkPlan, groups: PlannedGroup[]): NewChunk[] {
  const { id: notificationId, appId, lane, throttlePerMinute } = plan;
  const alike = Map.groupBy(
    groups,
    (group) => `${group.provider} ${group.leftOut ?? group.dueAt?.getTime()}`,
  );
  const chunks: NewChunk[] = [];
  for (const merged of alike.values()) {
    const { provider, leftOut, dueAt } = merged[0] as (typeof groups)[number];
    const seqs = merged.flatMap((group) => group.seqs).sort((a, b) => a - b);
    const perSecond = throttlePerMinute ? Math.ceil(throttlePerMinute / 60) : Infinity;
    const size = leftOut ? CHUNK_DEVICES : Math.min(CHUNK_DEVICES, plan.largestChunk(provider), perSecond);
    const kind = leftOut
      ? {
          bulk: plan.bulk || seqs.length > CHUNK_DEVICES,
          outcome: { status: 'skipped' as const, reason: leftOut },
        }
      : // A throttled device is due only when its turn comes.
        { bulk: plan.bulk, dueAt, ttlSeconds: throttlePerMinute ? undefined : plan.ttlSeconds };
    for (let start = 0; start < seqs.length; start += size) {
      const members = seqs.slice(start, start + size);
      chunks.push({ id: randomUUIDv7(), notificationId, appId, lane, provider, seqs: members, ...kind });
    }
  }
  return chunks;
}

/** Inserts those of the `NewChunk`s in `json` that belong to the notifications `ids`. */
export const insertChunksSql = (json: Prisma.Sql, ids: Prisma.Sql) => Prisma.sql`
  INSERT INTO chunks (id, notification_id, app_id, lane, provider, bulk, device_seqs, first_seq, last_seq, size,
    attempt, due_at, expires_at, state, outcome_status, outcome_reason, finished_at)
  SELECT id, "notificationId", "appId", lane, provider, bulk, seqs, seqs[1], seqs[cardinality(seqs)], cardinality(seqs),
    1, due, due + "ttlSeconds" * interval '1 s', CASE WHEN outcome IS NULL THEN 'queued' ELSE 'finished' END,
    outcome ->> 'status', outcome ->> 'reason', CASE WHEN outcome IS NOT NULL THEN now() END
  FROM json_to_recordset(${json}) AS chunk (id uuid, "notificationId" uuid, "appId" uuid, lane text, provider text,
      bulk boolean, seqs bigint[], "dueAt" timestamptz, "ttlSeconds" int, outcome json),
    coalesce("dueAt", date_trunc('milliseconds', now())) AS due
  WHERE "notificationId" IN (${ids})`;
