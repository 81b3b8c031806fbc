import { listsOf, type Audience } from '@pushmesh/contracts';
import { groupByFactsSql, lastOf, type DeviceFacts, type FactsWanted } from '../audiences/facts.ts';
import { findShortLists, listedSeqsSql } from '../audiences/listed.ts';
import { isNarrowed, type NamedAudience } from '../audiences/match.ts';
import { idListsOf } from '../audiences/named.ts';
import { PAGE_DEVICES } from '../audiences/pages.ts';
import { findRarelyTagged } from '../audiences/tagged.ts';
import { hotQuery, type Database } from '../db/database.ts';
import { indexedLimit } from '../db/hints.ts';
import { asArray, asJson } from '../db/values.ts';
import { Prisma } from '../generated/client.ts';
import { aliasOwnerSql } from '../users/user.ts';

// A push passes over visitors, and over named users who have no device. An inbox is for them too.

const { sql } = Prisma;

/** Any one of a user's devices finds them, so no more than this are read. */
const DEVICES_OF_A_USER = 1000;

/**
 * A user with no device is judged as a stand-in: a row of `devices` that has only what a user gives to a device. Its
 * `seq` is this plus a hash of their id, which is past every real one, so one cursor walks both.
 */
const FIRST_STAND_IN = 2 ** 52;

const standInSql = sql`
  jsonb_populate_record(NULL::devices, jsonb_build_object(
    'seq', named.seq, 'id', users.id, 'app_id', users.app_id, 'device_type', -1, 'user_id', users.id,
    'external_user_id', users.external_id, 'tags', users.tags, 'preferences', users.preferences,
    'usage', users.usage,
    'language', properties -> 'language', 'country', properties -> 'country',
    'created_at', users.created_at, 'last_active_at', users.created_at, 'session_count', 0
  ))`;

export interface InboxRange extends FactsWanted {
  appId: string;
  /** The range is the devices after `cursor`, up to `last` or with null to the end. */
  cursor: number;
  last: number | null;
}

/** A range's `devices` in order, the `end` of their `seq`s, and a WITH clause if those need one. */
interface Source {
  prelude: Prisma.Sql;
  devices: Prisma.Sql;
  end: Prisma.Sql;
}

const isInRangeSql = ({ cursor, last }: InboxRange) =>
  sql`seq > ${cursor}::bigint AND seq <= ${last ?? Number.MAX_SAFE_INTEGER}::bigint`;

const firstPageSql = sql`ORDER BY seq LIMIT ${indexedLimit(PAGE_DEVICES)}`;

/** Devices and visitors each have an index that lists them, and these are the two predicates. */
function wholeApp(range: InboxRange): Source {
  const [pushable, visitors] = [sql`seq > 0 AND NOT visitor`, sql`visitor`].map(
    (kind) => sql`FROM devices WHERE app_id = ${range.appId}::uuid AND ${kind} AND ${isInRangeSql(range)}`,
  );
  return {
    prelude: Prisma.empty,
    devices: sql`(SELECT * ${pushable} ${firstPageSql}) UNION ALL (SELECT * ${visitors} ${firstPageSql}) ${firstPageSql}`,
    end: sql`greatest((SELECT max(seq) ${pushable}), (SELECT max(seq) ${visitors}))`,
  };
}

/** `found` gives a `seq`, and the `stand_in_for` of a stand-in. OFFSET 0 keeps each row one lookup, in order. */
const some = (range: InboxRange, found: Prisma.Sql): Source => ({
  prelude: sql`WITH wanted AS (SELECT DISTINCT * FROM (${found}) found WHERE ${isInRangeSql(range)})`,
  devices: sql`
    SELECT device.*
    FROM (SELECT * FROM wanted ${firstPageSql}) named, LATERAL (
      SELECT * FROM devices WHERE seq = named.seq
      UNION ALL
      SELECT stand_in.* FROM users, ${standInSql} AS stand_in WHERE users.id = stand_in_for
      OFFSET 0
    ) device`,
  end: sql`(SELECT max(seq) FROM wanted)`,
});

function namedSql({ appId, cursor, now }: InboxRange, audience: NamedAudience): Prisma.Sql {
  if (audience.kind === 'devices') {
    return sql`
      SELECT seq, NULL::uuid AS stand_in_for
      FROM unnest(${asArray(audience.ids, 'uuid')}) AS name,
        LATERAL (SELECT seq FROM devices WHERE id = name AND app_id = ${appId}::uuid OFFSET 0) device`;
  }
  const aliases = idListsOf(audience).flatMap(({ label, ids }) => ids.map((value) => ({ label, value })));
  // Ignore a device behind the cursor that joined the user after planning began: it was not theirs when its
  // page was read. Each OFFSET 0 here keeps a name one lookup by key.
  return sql`
    SELECT coalesce(seq, ${FIRST_STAND_IN}::bigint + (uuid_hash_extended(owner.id, 0) & (1::bigint << 51) - 1)) AS seq,
      CASE WHEN seq IS NULL THEN owner.id END AS stand_in_for
    FROM json_to_recordset(${asJson(aliases)}) AS alias (label text, value text)
    CROSS JOIN LATERAL (
      SELECT ${aliasOwnerSql(sql`${appId}::uuid`, sql`alias.label`, sql`alias.value`)} AS id OFFSET 0
    ) owner
    LEFT JOIN LATERAL (
      SELECT seq FROM devices
      WHERE user_id = owner.id AND (seq <= ${cursor}::bigint AND joined_user_at > ${now}::timestamptz) IS NOT TRUE
      LIMIT ${indexedLimit(DEVICES_OF_A_USER)}
    ) device ON true
    WHERE owner.id IS NOT NULL`;
}

/** The index of tags leaves out visitors, so they are walked. One more than a page shows that there are more. */
const taggedAndVisitorsSql = (range: InboxRange, tagged: number[]) => sql`
  SELECT seq, NULL::uuid AS stand_in_for FROM unnest(${asArray(tagged, 'bigint')}) AS seq
  UNION ALL
  (
    SELECT seq, NULL::uuid FROM devices
    WHERE app_id = ${range.appId}::uuid AND visitor AND ${isInRangeSql(range)}
    ORDER BY seq
    LIMIT ${indexedLimit(PAGE_DEVICES + 1)}
  )`;

async function sourceOf(db: Database, range: InboxRange): Promise<Source> {
  const { appId, audience, cursor } = range;
  if (audience.kind !== 'rule') return some(range, namedSql(range, audience));
  const tagged = await findRarelyTagged(db, appId, audience);
  if (tagged) return some(range, taggedAndVisitorsSql(range, tagged));
  const lists = await findShortLists(db, audience);
  if (!lists) return wholeApp(range);
  const listed = listedSeqsSql(appId, lists, cursor, { withVisitors: true });
  return some(range, sql`SELECT seq, NULL::uuid AS stand_in_for FROM (${listed}) listed`);
}

/** Whether the audience selects devices by their own properties, and not by their user or as a broadcast. */
function picksDevices(audience: Audience): boolean {
  if (audience.kind !== 'rule') return audience.kind === 'devices';
  return (
    audience.include.every((group) => group.length > 0) &&
    listsOf(audience.include).length < audience.include.length
  );
}

/** Devices with the same facts. `userIds` has each one's user, or null where it is a recipient by itself. */
export interface RecipientGroup extends DeviceFacts {
  seqs: number[];
  userIds: (string | null)[];
}

/**
 * The first devices of a range, as many as one statement has time for. Each one's facts and user are of the same
 * moment, so a login cannot give one person's message to another. `stoppedAt` is null if none is left.
 */
export async function readInboxRange(db: Database, range: InboxRange) {
  const { prelude, devices, end } = await sourceOf(db, range);
  // Otherwise anybody who knows a player id could log in on it, and read what is meant for that device.
  const userId = picksDevices(range.audience)
    ? sql`CASE WHEN unproved_login IS NULL THEN user_id END`
    : sql`user_id`;
  const aggregates = sql`
    max(seq)::float8 AS last, ${end}::float8 AS "end",
    json_agg(seq) FILTER (WHERE mismatch IS NULL) AS seqs,
    json_agg(${userId}) FILTER (WHERE mismatch IS NULL) AS "userIds"`;
  // A send to one person would spend most of its time on planning this. With filters, its text varies too much.
  const prepared = range.audience.kind !== 'rule' && !isNarrowed(range.audience);
  const rows = await hotQuery<(RecipientGroup & { last: number; end: number })[]>(db, { prepared })`
    ${prelude} ${groupByFactsSql(devices, range, aggregates)}`;
  const last = lastOf(rows);
  const groups: RecipientGroup[] = rows.filter(({ mismatch }) => !mismatch);
  return { groups, stoppedAt: last < (rows[0]?.end ?? 0) ? last : null };
}
