import type { WebhookEvent } from '@pushmesh/contracts';
import { asArray, hotQuery, type Queryable } from '../db/database.ts';
import { privacyView } from '../devices/privacy.ts';
import type { Device } from '../devices/device.ts';
import { Prisma } from '../generated/client.ts';
import { findNotificationsById } from '../notifications/read.ts';
import { notificationView } from '../notifications/view.ts';
import type { Endpoint } from './endpoints.ts';
import { heldSql, type EndpointLease } from './lease.ts';

const { sql } = Prisma;

const MAX_PAGE_DATA_BYTES = 1024 * 1024;
/** A probe looks this far into a backlog. Events that have never been tried come first in it. */
const PROBE_CANDIDATES = 10_000;

/** An endpoint with what its app decides about it. */
export interface Target extends Pick<
  Endpoint,
  | 'appId'
  | 'confirmations'
  | 'url'
  | 'format'
  | 'secrets'
  | 'legacySignature'
  | 'maxAttempts'
  | 'maxPerSecond'
  | 'maxInFlight'
  | 'batchSize'
  | 'version'
> {
  sandbox: boolean;
  allowedDimensions: string[];
}

export interface DueDelivery {
  id: string;
  attempts: number;
  /** It has been sent before, so its receiver may know its id. */
  tried: boolean;
  batched: boolean;
  events: WebhookEvent[];
}

export interface DuePage {
  target: Target;
  deliveries: DueDelivery[];
  /** Nothing due before this was left out, so the next page can start here. */
  from?: string;
}

type Nullable<Tuple> = { [Place in keyof Tuple]: Tuple[Place] | null };
type DeviceRow = [
  type: Device['deviceType'],
  ...Nullable<[user: string, language: string, country: string, version: string]>,
];
type Row = [
  id: string,
  attempts: number,
  tried: boolean,
  /** Null when it is the delivery's own. */
  member: string | null,
  type: string,
  occurredAt: number,
  ...Nullable<[notificationId: string, deviceId: string, data: string, device: DeviceRow]>,
];

/** Up to `events` due events, oldest first, though a delivery is never cut and one is read whatever its size. */
export function readDue(
  db: Queryable,
  held: EndpointLease,
  { events, from = '-infinity', except }: { events: number; from?: string; except: string[] },
) {
  // A limit that the planner cannot see makes it follow the index, also when it thinks the queue is empty.
  return readPage(
    db,
    held,
    sql`
      SELECT * FROM (
        SELECT *, sum(coalesce(cardinality(batch), 1)) OVER before AS events, sum(data_bytes) OVER before AS bytes FROM (
          SELECT id, attempts, log IS NOT NULL AS tried, batch, due_at, data_bytes FROM webhooks_pending
          WHERE endpoint_id = ${held.endpointId}::uuid AND due_at >= ${from}::text::timestamptz AND due_at <= now()
            AND id NOT IN (SELECT unnest(${asArray(except, 'uuid')}))
          ORDER BY due_at LIMIT (SELECT ${events}::int)
        ) due WINDOW before AS (ROWS UNBOUNDED PRECEDING)
      ) running
      WHERE events - coalesce(cardinality(batch), 1) < ${events} AND bytes - data_bytes < ${MAX_PAGE_DATA_BYTES}`,
  );
}

/** The least-tried delivery, due or not: one that the endpoint always refuses must not keep its breaker open. */
export const readProbe = (db: Queryable, held: EndpointLease) =>
  readPage(
    db,
    held,
    sql`
      SELECT id, attempts, log IS NOT NULL AS tried, batch, NULL::timestamptz AS due_at FROM (
        SELECT * FROM webhooks_pending WHERE endpoint_id = ${held.endpointId}::uuid AND due_at IS NOT NULL
        ORDER BY due_at LIMIT (SELECT ${PROBE_CANDIDATES}::int)
      ) candidates ORDER BY coalesce(jsonb_array_length(log), 0), candidates.due_at LIMIT 1`,
  );

/** The endpoint is read with its events, so none goes out under older settings. Gives nothing without the lease. */
async function readPage(
  db: Queryable,
  held: EndpointLease,
  picked: Prisma.Sql,
): Promise<DuePage | undefined> {
  const [page] = await hotQuery<{ target: Target; from: string | null; rows: Row[] | null }[]>(db)`
    WITH target AS MATERIALIZED (
      SELECT app_id AS "appId", confirmations, url, format, secrets, legacy_signature AS "legacySignature",
        max_attempts AS "maxAttempts", max_per_second AS "maxPerSecond", max_in_flight AS "maxInFlight",
        batch_size AS "batchSize", version, app.*
      FROM endpoints, LATERAL (SELECT sandbox, allowed_dimensions AS "allowedDimensions" FROM apps WHERE id = app_id) app
      WHERE ${heldSql(held)}
    ), picked AS MATERIALIZED (${picked}), members AS (
      SELECT id, attempts, tried, unnest(coalesce(batch, '{NULL}')) AS member FROM picked
    )
    SELECT to_json(target) AS target, (SELECT min(due_at)::text FROM picked) AS "from", (
      SELECT json_agg((
        SELECT json_build_array(members.id, attempts, tried, member, type, date_part('epoch', created_at) * 1000,
          notification_id, device_id, data::text,
          CASE WHEN format <> 'pushmesh' OR notification_id IS NULL THEN (
            SELECT json_build_array(device_type, external_user_id, language, country, app_version)
            FROM devices WHERE devices.id = device_id AND devices.app_id = events.app_id
          ) END)
        FROM events WHERE events.id = coalesce(member, members.id)
      )) FROM members
    ) AS rows FROM target`;
  if (!page) return undefined;
  const { target, from } = page;
  return { target, from: from ?? undefined, deliveries: await toDeliveries(db, target, page.rows ?? []) };
}

async function toDeliveries(db: Queryable, target: Target, rows: Row[]): Promise<DueDelivery[]> {
  const { appId, allowedDimensions } = target;
  const showsDevice = target.confirmations || allowedDimensions.includes('player_id');
  const summarises = (type: string) => target.format !== 'pushmesh' || type === 'notification.completed';
  const notifications = await findViews(db, new Set(rows.map((row) => (summarises(row[4]) ? row[6] : null))));

  const deliveries: DueDelivery[] = [];
  for (const [
    id,
    attempts,
    tried,
    member,
    type,
    occurredAt,
    notificationId,
    deviceId,
    data,
    device,
  ] of rows) {
    if (deliveries.at(-1)?.id !== id)
      deliveries.push({ id, attempts, tried, batched: member !== null, events: [] });
    const [deviceType, externalUserId, language, country, appVersion] = device ?? [];
    deliveries.at(-1)?.events.push({
      id: member ?? id,
      appId,
      type,
      occurredAt: new Date(Math.round(occurredAt)),
      notificationId,
      deviceId: showsDevice ? deviceId : null,
      data,
      ...notifications.get(notificationId),
      player: deviceId
        ? privacyView(allowedDimensions, {
            id: deviceId,
            deviceType,
            externalUserId,
            language,
            country,
            appVersion,
          })
        : undefined,
    });
  }
  return deliveries;
}

async function findViews(
  db: Queryable,
  ids: Set<string | null>,
): Promise<Map<string | null, Pick<WebhookEvent, 'notification' | 'requestId'>>> {
  const wanted = [...ids].filter((id) => id !== null);
  const notifications = wanted.length > 0 ? await findNotificationsById(db, wanted) : [];
  return new Map(
    notifications.map((row) => [row.id, { notification: notificationView(row), requestId: row.requestId }]),
  );
}
