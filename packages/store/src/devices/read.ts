import { readTotalsOf } from '../apps/ledgers.ts';
import { countAhead } from '../db/count-ahead.ts';
import type { Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { deviceSql, tokenKeyOf, type Device } from './device.ts';

export async function findDevice(db: Queryable, appId: string, id: string): Promise<Device | undefined> {
  const [device] = await db.$queryRaw<Device[]>`
    SELECT ${deviceSql.select} FROM devices WHERE id = ${id}::uuid AND app_id = ${appId}::uuid`;
  return device;
}

export interface DeviceSearch {
  limit: number;
  offset: number;
  updatedSince?: Date;
  externalUserId?: string;
  userId?: string;
  token?: string;
}

export async function findDevices(db: Queryable, appId: string, search: DeviceSearch) {
  const { updatedSince, externalUserId, userId, token } = search;
  const narrowing = [
    updatedSince && Prisma.sql`updated_at >= ${updatedSince}`,
    externalUserId !== undefined &&
      Prisma.sql`user_id = (SELECT id FROM users WHERE external_id = ${externalUserId} AND app_id = ${appId}::uuid)`,
    userId !== undefined && Prisma.sql`user_id = ${userId}::uuid`,
    token !== undefined && Prisma.sql`token_key = ${tokenKeyOf(appId, token)}::uuid`,
  ].filter((condition) => condition instanceof Prisma.Sql);
  const where = Prisma.sql`app_id = ${appId}::uuid AND ${Prisma.join(narrowing.length > 0 ? narrowing : [Prisma.sql`seq > 0`], ' AND ')}`;
  const order = Prisma.raw(updatedSince ? 'updated_at, devices.seq' : 'devices.seq');
  const rows = Prisma.sql`devices WHERE ${where} ORDER BY ${order}`;

  // The offset is skipped in the index, before any row is read.
  const devices = await db.$queryRaw<Device[]>`
    SELECT ${deviceSql.select} FROM devices WHERE seq = ANY (ARRAY(
      SELECT seq FROM ${rows} LIMIT ${search.limit} OFFSET ${search.offset}
    )) ORDER BY ${order}`;
  const total =
    narrowing.length > 0
      ? await countAhead(db, rows, search.offset)
      : (await readTotalsOf(db, appId)).devices;
  return { devices, total };
}

/** Triggers retire its token, count it and raise `player.unsubscribed`. */
export async function deleteDevice(db: Queryable, appId: string, id: string): Promise<boolean> {
  return (await db.device.deleteMany({ where: { id, appId } })).count > 0;
}

/** The most recently active come first. */
export const findUserDevices = (db: Queryable, userId: string, limit: number) => db.$queryRaw<Device[]>`
  SELECT ${deviceSql.select}
  FROM devices
  WHERE user_id = ${userId}::uuid
  ORDER BY last_active_at DESC, devices.seq DESC
  LIMIT ${limit}`;
