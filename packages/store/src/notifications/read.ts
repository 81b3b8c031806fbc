import type { Content, Lane, Target } from '@pushmesh/contracts';
import { readTotalsOf } from '../apps/ledgers.ts';
import { countAhead } from '../db/count-ahead.ts';
import type { Queryable } from '../db/database.ts';
import { Prisma, type Notification as NotificationRow } from '../generated/client.ts';

const omit = { audience: true, nextTurnAt: true } as const;

export interface Notification extends Omit<
  NotificationRow,
  keyof typeof omit | 'content' | 'target' | 'breakdown' | 'lane'
> {
  lane: Lane;
  content: Content;
  target: Target;
  breakdown: Record<string, number>;
}

/** In the order of `ids`, without those that do not exist. */
export async function findNotificationsById(db: Queryable, ids: string[]): Promise<Notification[]> {
  const rows = (await db.notification.findMany({ where: { id: { in: ids } }, omit })) as Notification[];
  const byId = new Map(rows.map((row) => [row.id, row]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}

export async function findNotification(
  db: Queryable,
  appId: string,
  id: string,
): Promise<Notification | undefined> {
  return (await findNotificationsById(db, [id])).find((notification) => notification.appId === appId);
}

async function findWhere(db: Queryable, appId: string, rest: Prisma.Sql): Promise<Notification[]> {
  const rows = await db.$queryRaw<
    { id: string }[]
  >`SELECT id FROM notifications WHERE app_id = ${appId}::uuid AND ${rest}`;
  return findNotificationsById(
    db,
    rows.map(({ id }) => id),
  );
}

export async function findNotifications(
  db: Queryable,
  appId: string,
  { limit, offset, updatedSince }: { limit: number; offset: number; updatedSince?: Date },
) {
  const order = updatedSince
    ? Prisma.sql`updated_at >= ${updatedSince} ORDER BY updated_at, id`
    : Prisma.sql`created_at > '-infinity' ORDER BY created_at DESC, id DESC`;
  return {
    notifications: await findWhere(db, appId, Prisma.sql`${order} LIMIT ${limit} OFFSET ${offset}`),
    total: updatedSince
      ? await countAhead(db, Prisma.sql`notifications WHERE app_id = ${appId}::uuid AND ${order}`, offset)
      : (await readTotalsOf(db, appId)).notifications,
  };
}

export const findNotificationsBetween = (db: Queryable, appId: string, from: Date, to: Date, limit: number) =>
  findWhere(
    db,
    appId,
    Prisma.sql`created_at >= ${from} AND created_at < ${to} ORDER BY created_at DESC, id DESC LIMIT ${limit}`,
  );
