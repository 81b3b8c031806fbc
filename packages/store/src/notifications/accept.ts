import type { Audience, Content, Lane, Target } from '@pushmesh/contracts';
import { claimKeys, type StoredAnswer } from '../apps/idempotency.ts';
import { insertChunksSql, type NewChunk } from '../chunks/split.ts';
import { asJson, hotQuery, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';

export interface NewNotification {
  id: string;
  appId: string;
  requestId: string;
  lane: Lane;
  name?: string;
  externalId?: string;
  sentBy?: string;
  content: Content;
  target: Target;
  audience: Audience;
  estimate: number;
  /** Left out, it starts at once. */
  sendAfter?: Date;
  ttlSeconds: number;
  localTimeSeconds: number | null;
  throttlePerMinute: number | null;
  capped: boolean;
}

export interface Acceptance {
  notification: NewNotification;
  /** A small send brings its chunks along and needs no planning. Its estimate is then exact. */
  chunks?: NewChunk[];
  answer?: StoredAnswer;
}

/** Stores each notification with its idempotency key, in one commit. False means that the key was taken. */
export async function acceptNotifications(db: Queryable, acceptances: Acceptance[]): Promise<boolean[]> {
  const { firsts, claimSql } = claimKeys(acceptances);
  const notifications = firsts.map(({ notification, chunks, answer }) => ({
    ...notification,
    planned: chunks !== undefined,
    keyHash: answer?.keyHash,
  }));

  const stored = await hotQuery<{ id: string }[]>(db)`
    WITH claimed AS (${claimSql}), stored AS (
      INSERT INTO notifications (id, app_id, request_id, lane, name, external_id, sent_by, content, target, audience, estimate,
        ttl_seconds, local_time_seconds, throttle_per_minute, capped, send_after, started_at, plan_cursor, recipients)
      SELECT id, "appId", "requestId", lane, name, "externalId", "sentBy", content, target, audience, estimate,
        "ttlSeconds", "localTimeSeconds", "throttlePerMinute", capped,
        coalesce("sendAfter", date_trunc('milliseconds', now())), CASE WHEN planned THEN now() END,
        CASE WHEN NOT planned THEN 0 END, CASE WHEN planned THEN estimate ELSE 0 END
      FROM json_to_recordset(${asJson(notifications)}) AS (id uuid, "appId" uuid, "requestId" uuid, lane text, name text,
        "externalId" text, "sentBy" text, content json, target json, audience json, estimate int, "ttlSeconds" int, "localTimeSeconds" int,
        "throttlePerMinute" int, capped boolean, "sendAfter" timestamptz, planned boolean, "keyHash" text)
      WHERE "keyHash" IS NULL OR "keyHash" IN (SELECT key_hash FROM claimed)
      RETURNING id
    ), chunked AS (
      ${insertChunksSql(asJson(firsts.flatMap(({ chunks }) => chunks ?? [])), Prisma.sql`SELECT id FROM stored`)}
    )
    SELECT id FROM stored`;
  const ids = new Set(stored.map(({ id }) => id));
  return acceptances.map(({ notification }) => ids.has(notification.id));
}
