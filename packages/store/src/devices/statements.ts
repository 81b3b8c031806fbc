import { asRows } from '../db/as-rows.ts';
import { asArray, hotQuery, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { deviceSql, writtenTypes, type Device, type DeviceDraft } from './device.ts';

// What `changeDevices` runs. Both writes take their rows in a fixed order, or two replicas could deadlock.

export function readDevices(db: Queryable, wanted: { id?: string; tokenKey?: string }[]) {
  const present = (field: 'id' | 'tokenKey') =>
    asArray(
      wanted.flatMap((each) => each[field] ?? []),
      'uuid',
    );
  return hotQuery<Device[]>(db)`
    SELECT ${deviceSql.select} FROM devices
    WHERE token_key = ANY (${present('tokenKey')}) OR id = ANY (${present('id')})`;
}

export async function readRetired(db: Queryable, tokenKeys: string[]): Promise<Set<string | undefined>> {
  if (tokenKeys.length === 0) return new Set();
  const rows = await hotQuery<{ key: string }[]>(db)`
    SELECT token_key AS key FROM retired_tokens WHERE token_key = ANY (${asArray(tokenKeys, 'uuid')})`;
  return new Set(rows.map((row) => row.key));
}

const notRetired = Prisma.sql`WHERE NOT EXISTS (SELECT FROM retired_tokens WHERE token_key = "tokenKey" OFFSET 0)`;

/** Returns those that were left out: their id or token is taken or, with `skipRetired`, once was. */
export async function insertDevices(
  db: Queryable,
  drafts: DeviceDraft[],
  { skipRetired = false } = {},
): Promise<Set<DeviceDraft>> {
  if (drafts.length === 0) return new Set();
  const sorted = drafts.toSorted((a, b) => (a.tokenKey < b.tokenKey ? -1 : 1));
  const [partial] = await hotQuery<{ keys: string[] | null }[]>(db, { prepared: false })`
    WITH inserted AS (
      INSERT INTO devices (${deviceSql.columns})
      SELECT * FROM (${asRows(sorted, writtenTypes)}) draft ${skipRetired ? notRetired : Prisma.empty}
      ON CONFLICT DO NOTHING RETURNING token_key
    ) SELECT (SELECT json_agg(token_key) FROM inserted) AS keys FROM inserted HAVING count(*) < ${drafts.length}`;
  const inserted = new Set(partial?.keys);
  return new Set(partial && drafts.filter((draft) => !inserted.has(draft.tokenKey)));
}

/** Returns the token keys of those that were written: the ones that nobody has changed since they were read. */
export async function updateDevices(
  db: Queryable,
  changed: { draft: DeviceDraft; stored?: Device }[],
): Promise<string[]> {
  if (changed.length === 0) return [];
  const drafts = changed.map(({ draft, stored }) => ({
    ...draft,
    seq: stored?.seq,
    version: stored?.version,
  }));
  const rows = await hotQuery<{ key: string }[]>(db, { prepared: false })`
    WITH draft AS (${asRows(drafts, { seq: 'bigint', version: 'integer', ...writtenTypes })}), locked AS (
      SELECT seq FROM devices WHERE seq = ANY (ARRAY(SELECT seq FROM draft)) ORDER BY seq FOR NO KEY UPDATE
    )
    UPDATE devices SET (${deviceSql.columns}) = (${deviceSql.draftValues}),
      version = devices.version + 1, updated_at = now()
    FROM draft
    WHERE devices.seq = ANY (ARRAY(SELECT seq FROM locked)) AND devices.seq = draft.seq AND devices.version = draft.version
    RETURNING token_key AS key`;
  return rows.map((row) => row.key);
}
