import type { Audience, DeviceType, ProviderName } from '@pushmesh/contracts';
import { readTotalsOf } from '../apps/ledgers.ts';
import { asJson, hotQuery, type Database, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { ruleSql } from './rule-sql.ts';

const { sql } = Prisma;

export type NamedAudience = Exclude<Audience, { kind: 'rule' }>;
export type RuleAudience = Extract<Audience, { kind: 'rule' }>;

/** Devices of an audience that can travel in the same chunks. */
export interface MemberGroup {
  provider: ProviderName;
  /** Why they cannot be reached, if so. */
  leftOut: 'opted_out' | 'dead_token' | null;
  timezoneId: string | null;
  timezone: number | null;
  seqs: number[];
}

export const unreachableSql = sql`
  CASE WHEN notification_types <= 0 THEN 'opted_out' WHEN dead_at IS NOT NULL THEN 'dead_token' END`;

export interface NamedMember extends Omit<MemberGroup, 'seqs'> {
  seq: number;
  deviceType: DeviceType;
  /** The player id or user id that it was found by. */
  foundBy: string;
}

/** The devices that each audience names, subscribed or not, in the order of the audiences. */
export async function findNamedMembers(
  db: Queryable,
  wanted: { appId: string; audience: NamedAudience }[],
): Promise<NamedMember[][]> {
  const asked = wanted.map(({ appId, audience }, index) => ({ index, appId, [audience.kind]: audience.ids }));
  const member = sql`
    seq, provider, device_type AS "deviceType", ${unreachableSql} AS "leftOut", timezone_id AS "timezoneId", timezone`;
  // OFFSET 0 keeps each look-up an index probe, whatever the planner believes about the table.
  const [{ members }] = await hotQuery<[{ members: (NamedMember & { index: number })[] | null }]>(db)`
    WITH asked AS (SELECT * FROM json_to_recordset(${asJson(asked)}) AS (index int, "appId" uuid, devices uuid[], users text[]))
    SELECT json_agg(member) AS members FROM (
      SELECT index, name::text AS "foundBy", found.* FROM asked, unnest(asked.devices) AS name,
        LATERAL (SELECT ${member} FROM devices WHERE id = name AND app_id = "appId" OFFSET 0) found
      UNION ALL
      SELECT index, name, found.* FROM asked, unnest(users) AS name,
        LATERAL (SELECT ${member} FROM devices WHERE external_user_id = name AND app_id = "appId" OFFSET 0) found
    ) member`;
  const byAudience = Map.groupBy(members ?? [], ({ index }) => index);
  return wanted.map(({ audience }, index) =>
    (byAudience.get(index) ?? []).filter(
      ({ deviceType }) => audience.deviceTypes?.includes(deviceType) ?? true,
    ),
  );
}

export function groupMembers(members: NamedMember[]): MemberGroup[] {
  const groups = Map.groupBy(
    members,
    (each) => `${each.provider} ${each.leftOut} ${each.timezone} ${each.timezoneId}`,
  );
  return [...groups.values()].map((group) => ({
    ...(group[0] as NamedMember),
    seqs: group.map(({ seq }) => seq),
  }));
}

export function matchSql({ include, exclude, deviceTypes }: RuleAudience, now: Date) {
  const onPlatform = deviceTypes ? sql`device_type = ANY (${deviceTypes}::smallint[])` : sql`true`;
  return sql`${ruleSql(include, now)} AND NOT ${ruleSql(exclude, now)} AND ${onPlatform}`;
}

/** The app's devices after `cursor`, in the order of the index. */
const devicesAfter = (appId: string, cursor: Prisma.Sql, limit: number) => sql`
  SELECT * FROM devices WHERE app_id = ${appId}::uuid AND seq > 0 AND seq > ${cursor} ORDER BY seq LIMIT ${limit}`;

/** How many devices one statement may read: the more filters, the fewer, so that none comes near a timeout. */
const devicesPerStatement = ({ include, exclude }: RuleAudience, atMost: number) =>
  Math.min(atMost, Math.ceil(2_000_000 / [...include, ...exclude].flat().length));

/** Just after an import the planner expects a small app, and would read and sort all of it for each page. */
async function readInIndexOrder<Rows>(db: Database, query: Prisma.Sql): Promise<Rows> {
  const [, rows] = await db.$transaction([
    db.$executeRaw`SET LOCAL enable_bitmapscan = off`,
    db.$queryRaw<Rows>(query),
  ]);
  return rows;
}

/** The members among the next devices of the app. A page is bounded by what it reads, not by what matches. */
export async function readAudiencePage(
  db: Database,
  page: { appId: string; audience: RuleAudience; now: Date; cursor: number; byTimezone: boolean },
): Promise<{ groups: MemberGroup[]; nextCursor: number | null }> {
  const zone = page.byTimezone ? sql`timezone_id, timezone` : sql`NULL, NULL::int`;
  type Row = MemberGroup & { matches: boolean; read: number; last: number };
  const limit = devicesPerStatement(page.audience, 20_000);
  const rows = await readInIndexOrder<Row[]>(
    db,
    sql`
      SELECT matches, provider, "leftOut", "timezoneId", timezone, count(*)::float8 AS read, max(seq)::float8 AS last,
        json_agg(seq) FILTER (WHERE matches) AS seqs
      FROM (
        SELECT seq, ${matchSql(page.audience, page.now)}, provider, ${unreachableSql}, ${zone}
        FROM (${devicesAfter(page.appId, sql`${page.cursor}`, limit)}) devices OFFSET 0
      ) member (seq, matches, provider, "leftOut", "timezoneId", timezone)
      GROUP BY 1, 2, 3, 4, 5`,
  );
  const read = rows.reduce((sum, row) => sum + row.read, 0);
  return {
    groups: rows.filter((row) => row.matches),
    nextCursor: read < limit ? null : Math.max(...rows.map((row) => row.last)),
  };
}

const isEveryone = ({ include, exclude, deviceTypes }: RuleAudience) =>
  include.some((group) => group.length === 0) && exclude.length === 0 && !deviceTypes;

/** The exact number of devices that can be reached. Once it is past `enough`, the counting may stop. */
export async function countAudience(db: Database, appId: string, audience: RuleAudience, enough = Infinity) {
  if (isEveryone(audience)) return (await readTotalsOf(db, appId)).subscribed;
  const matches = matchSql(audience, new Date());
  const limit = devicesPerStatement(audience, 200_000);
  for (let count = 0, cursor = 0; ;) {
    const [page] = await readInIndexOrder<[{ read: number; last: number; members: number }]>(
      db,
      sql`
      SELECT count(*)::float8 AS read, max(seq)::float8 AS last, count(*) FILTER (WHERE subscribed AND ${matches})::float8 AS members
      FROM (${devicesAfter(appId, sql`${cursor}`, limit)}) devices`,
    );
    [count, cursor] = [count + page.members, page.last];
    if (page.read < limit || count > enough) return count;
  }
}

const SAMPLE_RUNS = 100;
const SAMPLE_RUN_LENGTH = 50;

/** An estimate from 5,000 devices spread over the app. It is 0 only if there is truly nobody. */
export async function estimateAudience(db: Database, appId: string, audience: RuleAudience): Promise<number> {
  const totals = await readTotalsOf(db, appId);
  if (isEveryone(audience)) return totals.subscribed;
  if (totals.devices <= 2 * SAMPLE_RUNS * SAMPLE_RUN_LENGTH) return countAudience(db, appId, audience);
  const [{ share }] = await db.$queryRaw<[{ share: number | null }]>`
    WITH span AS (SELECT min(seq) - 1 AS first, max(seq) AS last FROM devices WHERE app_id = ${appId}::uuid AND seq > 0)
    SELECT avg(matches::int)::float8 AS share FROM (
      SELECT DISTINCT seq, subscribed AND ${matchSql(audience, new Date())} AS matches
      FROM span, generate_series(0, ${SAMPLE_RUNS - 1}::int) AS run,
        LATERAL (${devicesAfter(appId, sql`first + (last - first) * run / ${SAMPLE_RUNS}`, SAMPLE_RUN_LENGTH)}) devices
    ) sample`;
  return share ? Math.round(share * totals.devices) : countAudience(db, appId, audience, 1000);
}
