import { hash, randomBytes, randomUUIDv7 } from 'node:crypto';
import type { Database, Queryable } from '../db/database.ts';
import type { ApiKey } from '../generated/client.ts';

export type { ApiKey };

/** Keys are random and long, so a fast hash is enough. */
export const hashKey = (key: string) => hash('sha256', key);

const working = () => ({ OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }] });

export async function issueKey(
  db: Queryable,
  { appId, name, scopes, first }: Pick<ApiKey, 'appId' | 'name' | 'scopes' | 'first'>,
): Promise<ApiKey & { key: string }> {
  const key = `pm_live_${randomBytes(24).toString('hex')}`;
  const data = {
    id: randomUUIDv7(),
    appId,
    name,
    scopes,
    first,
    hash: hashKey(key),
    lastFour: key.slice(-4),
  };
  return { ...(await db.apiKey.create({ data })), key };
}

export const findKeyByHash = async (db: Queryable, keyHash: string) =>
  (await db.apiKey.findUnique({ where: { hash: keyHash } })) ?? undefined;

export const findKeys = (db: Queryable, appId: string) =>
  db.apiKey.findMany({ where: { appId, ...working() }, orderBy: [{ createdAt: 'asc' }, { id: 'asc' }] });

export async function revokeKey(db: Queryable, appId: string, id: string): Promise<boolean> {
  return (await db.apiKey.deleteMany({ where: { appId, id } })).count > 0;
}

/** Without an id it takes the app's first key, or the key that has replaced that one. */
export function replaceKey(db: Database, appId: string, id: string | undefined, graceSeconds: number) {
  return db.$transaction(async (tx) => {
    // Two rotations at once must not both replace the same key.
    await tx.$queryRaw`SELECT 1 FROM apps WHERE id = ${appId}::uuid FOR NO KEY UPDATE`;
    const old = await tx.apiKey.findFirst({
      where: id ? { appId, id, expiresAt: null } : { appId, first: true, expiresAt: null },
    });
    if (!old) return undefined;
    const expiresAt = new Date(graceSeconds > 0 ? Date.now() + graceSeconds * 1000 : 0);
    await tx.apiKey.update({ where: { id: old.id }, data: { expiresAt } });
    return issueKey(tx, old);
  });
}
