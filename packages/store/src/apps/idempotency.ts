import { hash } from 'node:crypto';
import type { Queryable } from '../database.ts';

/** The first answer to a call with an idempotency key. */
export interface StoredAnswer {
  appId: string;
  keyHash: string;
  requestHash: string;
  headers: Record<string, string>;
  body: string;
}

export const hashIdempotencyKey = (appId: string, route: string, key: string) =>
  hash('sha256', `${appId} ${route} ${key}`, 'base64url');

/** Answers in the order asked. */
export async function findStoredAnswers(
  db: Queryable,
  keyHashes: string[],
): Promise<(StoredAnswer | undefined)[]> {
  const rows = await db.$queryRaw<StoredAnswer[]>`
    SELECT app_id AS "appId", key_hash AS "keyHash", request_hash AS "requestHash", headers, body
    FROM idempotency_keys WHERE key_hash = ANY (${keyHashes}::text[])`;
  const byKey = new Map(rows.map((row) => [row.keyHash, row]));
  return keyHashes.map((keyHash) => byKey.get(keyHash));
}
