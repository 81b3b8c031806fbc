import { randomUUIDv7 } from 'node:crypto';
import type { Queryable } from '../db/database.ts';
import type { AuditEntry } from '../generated/client.ts';

export const insertAuditEntry = (db: Queryable, entry: Omit<AuditEntry, 'id' | 'createdAt'>) =>
  db.auditEntry.create({ data: { ...entry, id: randomUUIDv7() } });

/** Newest first; of one app, or of the whole installation. */
export const findAuditEntries = (
  db: Queryable,
  { appId, before, limit }: { appId?: string; before?: string; limit: number },
) => db.auditEntry.findMany({ where: { appId, id: { lt: before } }, orderBy: { id: 'desc' }, take: limit });
