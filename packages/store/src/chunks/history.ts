import { asArray, type Queryable } from '../db/database.ts';
import type { Device } from '../devices/device.ts';
import { Prisma } from '../generated/client.ts';

/** One chunk that a device was in. It has no outcome while it waits or is in flight. */
export interface Passage {
  notificationId: string;
  outcome: string | null;
  at: Date;
}

const passagesSql = (notificationIds: Prisma.Sql, seq: number) => Prisma.sql`
  SELECT passage.* FROM unnest(${notificationIds}) AS wanted (id), LATERAL (
    SELECT notification_id AS "notificationId", coalesce(exceptions ->> ${String(seq)}::text, outcome) AS outcome,
      CASE WHEN finished_at IS NULL AND lease IS NOT NULL THEN now() ELSE coalesce(finished_at, due_at) END AS at, id
    FROM chunks
    WHERE notification_id = wanted.id AND last_seq >= ${seq} AND first_seq <= ${seq} AND ${seq} = ANY (device_seqs)
    OFFSET 0
  ) passage`;

export async function readHistory(db: Queryable, device: Device, notificationIds: string[]) {
  const [passages, receipts] = await Promise.all([
    db.$queryRaw<
      Passage[]
    >`${passagesSql(asArray(notificationIds, 'uuid'), device.seq)} ORDER BY outcome IS NULL, at, passage.id`,
    db.event.findMany({
      where: { deviceId: device.id, notificationId: { in: notificationIds } },
      select: { notificationId: true, type: true, createdAt: true },
    }),
  ]);
  return { passages, receipts };
}

/** Small sends are indexed by device once they are tried. Bulk ones are not, so the app's latest are each looked into. */
const BULK_LOOKED_INTO = 200;

export async function findRecentNotificationIds(
  db: Queryable,
  device: Device,
  limit: number,
): Promise<string[]> {
  const latestBulk = Prisma.sql`ARRAY(
    SELECT id FROM notifications WHERE app_id = ${device.appId}::uuid AND bulk ORDER BY started_at DESC LIMIT ${BULK_LOOKED_INTO})`;
  const rows = await db.$queryRaw<{ id: string }[]>`
    SELECT notification_id AS id FROM chunks
    WHERE finished_at IS NOT NULL AND NOT bulk AND device_seqs @> ARRAY[${device.seq}::bigint]
    UNION SELECT notification_id FROM chunks
    WHERE finished_at IS NULL AND NOT bulk AND app_id = ${device.appId}::uuid AND provider = ${device.provider}
      AND ${device.seq}::bigint = ANY (device_seqs)
    UNION SELECT "notificationId" FROM (${passagesSql(latestBulk, device.seq)}) passages
    ORDER BY id DESC LIMIT ${limit}`;
  return rows.map(({ id }) => id);
}
