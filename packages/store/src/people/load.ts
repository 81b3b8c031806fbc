import { hotQuery, type Queryable } from '../db/database.ts';
import { asArray, asJson } from '../db/values.ts';
import { deviceSql, type Device } from '../devices/device.ts';
import { Prisma } from '../generated/client.ts';
import { aliasOwnerSql, userSql, type Alias, type StoredUser } from '../users/user.ts';
import { People } from './people.ts';

const { sql } = Prisma;

/** What a change will look up. `People` holds nothing else. */
export interface Needs {
  appId: string;
  deviceIds?: string[];
  tokenKeys?: string[];
  /** The users of those devices too. */
  owners?: boolean;
  aliases?: Alias[];
  /** The users who have these contacts, by id or token key. */
  contacts?: string[];
  /** Ids that a new user is to have, unless they are taken. */
  userIds?: string[];
  /** The keys of retired tokens and of erasures. */
  tombstones?: string[];
}

const allOf = (needs: Needs[], list: 'deviceIds' | 'tokenKeys' | 'contacts' | 'userIds' | 'tombstones') =>
  needs.flatMap((each) => each[list] ?? []);

/** Most batches name only devices, and take one statement. Undefined if the devices or the users are over `maxBytes`. */
export async function loadPeople(db: Queryable, needs: Needs[]): Promise<People>;
export async function loadPeople(
  db: Queryable,
  needs: Needs[],
  maxBytes?: number,
): Promise<People | undefined>;
export async function loadPeople(db: Queryable, needs: Needs[], maxBytes?: number) {
  const devices = await readDevices(db, needs, maxBytes);
  const users = devices && (await readUsers(db, needs, devices, maxBytes));
  if (!devices || !users) return undefined;
  const takenUserIds = await readTakenUserIds(db, allOf(needs, 'userIds'));
  // Last, so that a device that is deleted meanwhile shows as itself or as its tombstone.
  const tombstones = await readTombstones(db, allOf(needs, 'tombstones'));
  return new People(devices, users, tombstones, takenUserIds);
}

/** `#> '{}'` gives the value itself, but no longer compressed. */
const jsonBytesSql = (field: string) => `coalesce(pg_column_size("${field}" #> '{}'), 0)`;

const deviceBytesSql = Prisma.raw(
  ['tags', 'importedTags', 'changedTags', 'preferences', 'usage'].map(jsonBytesSql).join(' + '),
);
const userBytesSql = Prisma.raw(
  ['tags', 'changedTags', 'aliases', 'contacts', 'preferences', 'usage', 'importChecksums']
    .map(jsonBytesSql)
    .join(' + '),
);

/** Rows that are too large together stay in Postgres, and one row of nulls comes in their place. */
async function readUnlessLarge<Row extends { id: string }>(
  db: Queryable,
  rowsSql: Prisma.Sql,
  bytesSql: Prisma.Sql,
  maxBytes: number | undefined,
): Promise<Row[] | undefined> {
  if (maxBytes === undefined) return hotQuery<Row[]>(db)`${rowsSql}`;
  const rows = await hotQuery<Row[]>(db)`
    WITH found AS (${rowsSql}), total AS (SELECT sum(${bytesSql}) AS bytes FROM found)
    SELECT found.*
    FROM total LEFT JOIN found ON total.bytes <= ${maxBytes}::int
    WHERE total.bytes IS NOT NULL`;
  return rows[0]?.id === null ? undefined : rows;
}

async function readDevices(db: Queryable, needs: Needs[], maxBytes: number | undefined) {
  const [ids, tokenKeys] = [allOf(needs, 'deviceIds'), allOf(needs, 'tokenKeys')];
  if (ids.length + tokenKeys.length === 0) return [];
  const rowsSql = sql`
    SELECT ${deviceSql.select}
    FROM devices
    WHERE token_key = ANY (${asArray(tokenKeys, 'uuid')}) OR id = ANY (${asArray(ids, 'uuid')})`;
  return readUnlessLarge<Device>(db, rowsSql, deviceBytesSql, maxBytes);
}

/**
 * A login inherits the preferences of an anonymous user, so that user must be loaded to see whether they are
 * one.
 */
const mayBringPreferences = ({ preferences, externalUserId }: Device) => preferences && !externalUserId;

async function readUsers(db: Queryable, needs: Needs[], devices: Device[], maxBytes: number | undefined) {
  const aliases = needs.flatMap(({ appId, aliases = [] }) => aliases.map((alias) => ({ appId, ...alias })));
  const contacts = allOf(needs, 'contacts');
  const owned = needs.some(({ owners }) => owners) ? devices : devices.filter(mayBringPreferences);
  const ownerIds = owned.flatMap(({ userId }) => userId ?? []);
  if (aliases.length + contacts.length + ownerIds.length === 0) return [];
  const rowsSql = sql`
    SELECT ${userSql.select}
    FROM users
    WHERE id = ANY (ARRAY(
      SELECT ${aliasOwnerSql(sql`asked."appId"`, sql`asked.label`, sql`asked.value`)}
      FROM json_to_recordset(${asJson(aliases)}) AS asked ("appId" uuid, label text, value text)
      UNION ALL
      SELECT user_id
      FROM contacts
      WHERE id = ANY (${asArray(contacts, 'uuid')}) OR token_key = ANY (${asArray(contacts, 'uuid')})
      UNION ALL
      SELECT unnest(${asArray(ownerIds, 'uuid')})
    ))`;
  return readUnlessLarge<StoredUser>(db, rowsSql, userBytesSql, maxBytes);
}

async function readTakenUserIds(db: Queryable, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const rows = await hotQuery<{ id: string }[]>(
    db,
  )`SELECT id FROM users WHERE id = ANY (${asArray(ids, 'uuid')})`;
  return rows.map(({ id }) => id);
}

async function readTombstones(db: Queryable, keys: string[]): Promise<string[]> {
  if (keys.length === 0) return [];
  const rows = await hotQuery<{ key: string }[]>(db)`
    WITH asked (keys) AS (SELECT ${asArray(keys, 'uuid')})
    SELECT token_key AS key FROM retired_tokens WHERE token_key = ANY ((SELECT keys FROM asked)::uuid[])
    UNION ALL
    SELECT key FROM erasures WHERE key = ANY ((SELECT keys FROM asked)::uuid[])`;
  return rows.map(({ key }) => key);
}
