import { hash } from 'node:crypto';
import { asJson, hotQuery, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';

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
  const rows = await hotQuery<StoredAnswer[]>(db)`
    SELECT app_id AS "appId", key_hash AS "keyHash", request_hash AS "requestHash", headers, body
    FROM idempotency_keys WHERE key_hash = ANY (${keyHashes}::text[])`;
  const byKey = new Map(rows.map((row) => [row.keyHash, row]));
  return keyHashes.map((keyHash) => byKey.get(keyHash));
}

/** Drops the calls that repeat an earlier one's key. `claimSql` stores the others' and returns each `key_hash` won. */
export function claimKeys<Call extends { answer?: StoredAnswer }>(calls: Call[]) {
  const keys = new Set<string>();
  const firsts = calls.filter(
    ({ answer }) => !answer || (!keys.has(answer.keyHash) && keys.add(answer.keyHash)),
  );
  const claimSql = Prisma.sql`
    INSERT INTO idempotency_keys (app_id, key_hash, request_hash, headers, body)
    SELECT * FROM json_to_recordset(${asJson(firsts.flatMap(({ answer }) => answer ?? []))})
      AS ("appId" uuid, "keyHash" text, "requestHash" text, headers jsonb, body text)
    ORDER BY "keyHash" ON CONFLICT DO NOTHING RETURNING key_hash`;
  return { firsts, claimSql };
}
