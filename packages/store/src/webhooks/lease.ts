import { leaseEndSql, mayTakeSql } from '../db/lease.ts';
import type { Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';

/** A sender's hold on an endpoint. Every write that it makes is fenced by it. */
export interface EndpointLease {
  endpointId: string;
  lease: string;
}

export const heldSql = ({ endpointId, lease }: EndpointLease) =>
  Prisma.sql`id = ${endpointId}::uuid AND lease = ${lease}::uuid`;

export interface TakenEndpoint {
  version: number;
  disabled: boolean;
  maxInFlight: number;
  batchSize: number;
}

/** Takes a free endpoint that has something due, or anything at all to probe an open breaker with. */
export async function takeEndpoint(db: Queryable, { endpointId, lease }: EndpointLease) {
  const [taken] = await db.$queryRaw<TakenEndpoint[]>`
    UPDATE endpoints SET lease = ${lease}::uuid, free_at = ${leaseEndSql}
    WHERE id = ${endpointId}::uuid AND free_at <= now() AND ${mayTakeSql(db)} AND (
      SELECT due_at FROM webhooks_pending WHERE endpoint_id = ${endpointId}::uuid AND due_at IS NOT NULL
      ORDER BY due_at LIMIT 1
    ) <= CASE WHEN disabled_at IS NULL THEN now() ELSE 'infinity' END
    RETURNING version, disabled_at IS NOT NULL AS disabled, max_in_flight AS "maxInFlight", batch_size AS "batchSize"`;
  return taken;
}

export const renewEndpoint = async (db: Queryable, held: EndpointLease) =>
  (await db.$executeRaw`UPDATE endpoints SET free_at = ${leaseEndSql} WHERE ${heldSql(held)}`) > 0;

/** Nobody takes it for `pauseMs`, unless it has been enabled since `version`. */
export const releaseEndpoint = (db: Queryable, held: EndpointLease, version: number, pauseMs: number) =>
  db.$executeRaw`
    UPDATE endpoints SET lease = NULL,
      free_at = now() + CASE WHEN version = ${version} THEN ${pauseMs}::float8 ELSE 0 END * interval '1 ms'
    WHERE ${heldSql(held)}`;

/** Records that the breaker has opened, with its event. */
export const disableEndpoint = (db: Queryable, held: EndpointLease, version: number) => db.$executeRaw`
  WITH disabled AS (
    UPDATE endpoints SET disabled_at = now() WHERE ${heldSql(held)} AND version = ${version} AND disabled_at IS NULL
    RETURNING id, app_id
  )
  INSERT INTO events (app_id, type, data)
  SELECT app_id, 'webhook.disabled', format('{"webhookId":"%s"}', id)::json FROM disabled`;

/** The endpoints with work, those that have waited longest first. It hops through the index from one to the next. */
export const findDueEndpoints = (db: Queryable) => db.$queryRaw<
  { id: string; version: number; free: boolean }[]
>`
  WITH RECURSIVE first AS (
    (SELECT endpoint_id, due_at FROM webhooks_pending WHERE due_at IS NOT NULL ORDER BY 1, 2 LIMIT 1)
    UNION ALL
    SELECT next.* FROM first, LATERAL (
      SELECT endpoint_id, due_at FROM webhooks_pending WHERE due_at IS NOT NULL AND endpoint_id > first.endpoint_id
      ORDER BY 1, 2 LIMIT 1
    ) next
  )
  SELECT id, version, free_at <= now() AS free FROM first JOIN endpoints ON id = endpoint_id
  WHERE (due_at <= now() OR disabled_at IS NOT NULL) AND (free_at <= now() OR lease IS NOT NULL)
  ORDER BY free_at`;
