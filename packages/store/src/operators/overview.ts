import { lanes, type LaneBacklog } from '@pushmesh/contracts';
import type { Queryable } from '../database.ts';
import { Prisma } from '../generated/client.ts';
import { findNotificationsById } from '../notifications/read.ts';

/** Waiting pushes are those in open chunks, and the estimated rest of audiences that are still being read. */
export const readBacklog = (db: Queryable, appId: string) => db.$queryRaw<LaneBacklog[]>`
  SELECT lane, coalesce(sum(waiting), 0)::float8 AS waiting, coalesce(sum(held), 0)::float8 AS held,
    coalesce(sum(scheduled), 0)::float8 AS scheduled
  FROM unnest(${[...lanes]}::text[]) WITH ORDINALITY AS lanes (lane, position) LEFT JOIN (
    SELECT lane, size AS waiting, CASE WHEN held THEN size END AS held, 0 AS scheduled
    FROM chunks WHERE app_id = ${appId}::uuid AND finished_at IS NULL
    UNION ALL
    SELECT lane, CASE WHEN send_after <= now() THEN greatest(estimate - recipients - skipped, 0) END, 0,
      (send_after > now())::int
    FROM notifications WHERE app_id = ${appId}::uuid AND plan_cursor IS NOT NULL
  ) work USING (lane)
  GROUP BY lane, position ORDER BY position`;

export async function findCampaigns(db: Queryable, appId: string, page: { limit: number; offset: number }) {
  // The predicate of the index in 0007_operators.sql.
  const campaigns = Prisma.sql`
    notifications WHERE app_id = ${appId}::uuid AND (lane = 'marketing' OR bulk OR send_after > created_at)`;
  const [{ ids, total }] = await db.$queryRaw<[{ ids: string[]; total: number }]>`
    SELECT ARRAY(SELECT id FROM ${campaigns} ORDER BY id DESC LIMIT ${page.limit} OFFSET ${page.offset})::text[] AS ids,
      (SELECT count(*)::float8 FROM ${campaigns}) AS total`;
  return { notifications: await findNotificationsById(db, ids), total };
}
