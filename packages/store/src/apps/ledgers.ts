import type { Totals } from '@pushmesh/contracts';
import { asArray, type Queryable } from '../db/database.ts';

export interface AppTotals {
  appId: string;
  devices: number;
  subscribed: number;
  notifications: number;
}

export const readAppTotals = (db: Queryable, appIds: string[]) => db.$queryRaw<AppTotals[]>`
  SELECT app.id AS "appId", coalesce(sum(devices), 0)::float8 AS devices,
    coalesce(sum(subscribed), 0)::float8 AS subscribed, coalesce(sum(notifications), 0)::float8 AS notifications
  FROM unnest(${asArray(appIds, 'uuid')}) AS app (id) LEFT JOIN app_totals ON app_id = app.id
  GROUP BY app.id`;

export const readTotalsOf = async (db: Queryable, appId: string) =>
  (await readAppTotals(db, [appId]))[0] as AppTotals;

/** Only the buckets in which something happened. `from` and `to` lie on whole hours. */
export const readHourlyStats = (db: Queryable, appId: string, from: Date, to: Date, bucket: 'hour' | 'day') =>
  db.$queryRaw<(Totals & { start: Date })[]>`
    SELECT date_trunc(${bucket}, hour, 'UTC') AS start, sum(successful + failed + errored)::float8 AS recipients,
      sum(successful)::float8 AS successful, sum(failed)::float8 AS failed, sum(errored)::float8 AS errored,
      sum(received)::float8 AS received, sum(clicked)::float8 AS clicked
    FROM hourly_stats WHERE app_id = ${appId}::uuid AND hour >= ${from} AND hour < ${to}
    GROUP BY 1 ORDER BY 1`;

/** Replaces the rows of each app (and hour) by their sum. Rows that another replica is folding are left to it. */
export async function foldLedgers(db: Queryable): Promise<void> {
  await db.$executeRaw`
    WITH taken AS (
      DELETE FROM app_totals WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM app_totals WHERE app_id IN (SELECT app_id FROM app_totals WHERE NOT folded)
        FOR UPDATE SKIP LOCKED
      )) RETURNING *
    )
    INSERT INTO app_totals (app_id, devices, subscribed, notifications, folded)
    SELECT app_id, sum(devices), sum(subscribed), sum(notifications), true FROM taken GROUP BY app_id`;
  await db.$executeRaw`
    WITH taken AS (
      DELETE FROM hourly_stats WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM hourly_stats WHERE (app_id, hour) IN (SELECT app_id, hour FROM hourly_stats WHERE NOT folded)
        FOR UPDATE SKIP LOCKED
      )) RETURNING *
    )
    INSERT INTO hourly_stats (app_id, hour, successful, failed, errored, received, clicked, folded)
    SELECT app_id, hour, sum(successful), sum(failed), sum(errored), sum(received), sum(clicked), true
    FROM taken GROUP BY app_id, hour`;
}
