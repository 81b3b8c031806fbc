import type {
  AttemptView,
  RequestView,
  WebhookDeliveryStatus,
  WebhookDeliveryView,
} from '@pushmesh/contracts';
import { runAlongside, type Alongside } from '../db/alongside.ts';
import type { Database, Queryable } from '../db/database.ts';
import { asArray, firstIdAt, LAST_ID } from '../db/values.ts';
import { Prisma } from '../generated/client.ts';
import { withEndpointLocked } from './endpoints.ts';
import { indexedLimit } from '../db/hints.ts';
import { eventCountSql, oneStepOfSql, STEP_ROWS, storedBytesSql } from './fragments.ts';

const { sql } = Prisma;

/** Ids are made by the services' clocks, and times by that of Postgres. */
const CLOCK_SLACK_MS = 3_600_000;

/** Newest first. A page of large batches or long logs is cut short, so only `cursor` shows the end. */
export async function findWebhookDeliveries(
  db: Queryable,
  endpointId: string,
  { status, limit, cursor }: { status?: WebhookDeliveryStatus; limit: number; cursor?: string },
): Promise<{ data: WebhookDeliveryView[]; cursor: string | null }> {
  const rows = await db.$queryRaw<
    (Pick<WebhookDeliveryView, 'id' | 'status' | 'givenUpReason'> & {
      queuedAt: Date;
      dueAt: Date | null;
      eventIds: string[];
      request: RequestView | null;
      log: AttemptView[] | null;
      hasNext: boolean;
    })[]
  >`
    SELECT id, status, given_up_reason AS "givenUpReason", queued_at AS "queuedAt", due_at AS "dueAt",
      to_json(coalesce(batch, ARRAY[id])) AS "eventIds", request, log, has_next AS "hasNext"
    FROM (${oneStepOfSql(sql`
      SELECT *, lead(id) OVER (ORDER BY id DESC) IS NOT NULL AS has_next,
        -- About what it adds to the answer.
        100 * ${eventCountSql} + 1500 * coalesce(jsonb_array_length(log), 0) AS bytes
      FROM webhook_deliveries
      WHERE endpoint_id = ${endpointId}::uuid
        AND id < ${cursor ?? LAST_ID}::uuid
        ${status ? sql`AND status = ${status}` : Prisma.empty}
      ORDER BY id DESC
      LIMIT ${indexedLimit(limit)}`)}) page`;
  const ids = rows.flatMap(({ eventIds }) => eventIds);
  const found = await db.$queryRaw<{ id: string; type: string; at: Date }[]>`
    SELECT id, type, created_at AS at
    FROM events
    WHERE id = ANY (${asArray(ids, 'uuid')})`;
  const events = new Map(found.map(({ id, type, at }) => [id, { id, type, occurredAt: at.toISOString() }]));

  const data = rows.map(({ eventIds, queuedAt, dueAt, log, ...row }) => ({
    id: row.id,
    status: row.status,
    givenUpReason: row.givenUpReason,
    request: row.request,
    events: eventIds.flatMap((id) => events.get(id) ?? []),
    queuedAt: queuedAt.toISOString(),
    nextAttemptAt: dueAt?.toISOString() ?? null,
    attempts: log ?? [],
  }));
  const last = rows.at(-1);
  return { data, cursor: last?.hasNext ? last.id : null };
}

const queueAgainSql = sql`
  status = 'pending', queued_at = now(), due_at = now(), attempts = 0, given_up_reason = NULL`;

/** The caller has locked the endpoint. False if it has no such delivery. */
export async function resendDelivery(tx: Queryable, endpointId: string, id: string): Promise<boolean> {
  const queued = await tx.$executeRaw`
    UPDATE webhook_deliveries
    SET ${queueAgainSql}
    WHERE endpoint_id = ${endpointId}::uuid AND id = ${id}::uuid`;
  return queued > 0;
}

/**
 * Queues again what was given up and holds an event of the span, both ends included. Returns how many events.
 */
export async function replayDeliveries(
  db: Database,
  endpointId: string,
  { since, until }: { since?: Date | null; until?: Date | null },
  alongside?: Alongside,
): Promise<number> {
  const inSpan = sql`(
    SELECT bool_or(
      created_at >= coalesce(${since ?? null}::timestamptz, '-infinity')
      AND created_at <= coalesce(${until ?? null}::timestamptz, 'infinity')
    )
    FROM events
    WHERE events.id = ANY (coalesce(batch, ARRAY[given_up.id]))
  )`;
  // A delivery's id is no older than its events.
  const earliest = new Date(Math.max(0, (since?.getTime() ?? 0) - CLOCK_SLACK_MS));
  let total = 0;
  // Walks by id, so that a delivery which is given up again meanwhile is not replayed twice.
  for (let after: string | null = firstIdAt(earliest); after;) {
    const step: { last: string | null; events: number }[] | undefined = await withEndpointLocked(
      db,
      endpointId,
      async (tx) => {
        await runAlongside(tx, alongside);
        return tx.$queryRaw<{ last: string | null; events: number }[]>`
        WITH page AS MATERIALIZED (
          SELECT id, ${since || until ? inSpan : sql`true`} AS wanted
          FROM (${oneStepOfSql(sql`
            SELECT id, batch, ${storedBytesSql}
            FROM webhooks_given_up
            WHERE endpoint_id = ${endpointId}::uuid AND id > ${after}::uuid
            ORDER BY id
            LIMIT ${indexedLimit(STEP_ROWS)}`)}) given_up
        ), replayed AS (
          UPDATE webhook_deliveries
          SET ${queueAgainSql}
          WHERE endpoint_id = ${endpointId}::uuid
            AND status = 'given_up'
            -- An array is looked up in the primary key, where a join could scan the log.
            AND id = ANY (ARRAY(SELECT id FROM page WHERE wanted))
          RETURNING ${eventCountSql} AS events
        )
        SELECT (SELECT id FROM page ORDER BY id DESC LIMIT 1) AS last,
          coalesce(sum(events), 0)::float8 AS events
        FROM replayed`;
      },
    );
    total += step?.[0]?.events ?? 0;
    after = step?.[0]?.last ?? null;
  }
  return total;
}
