import type { Database, Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { groupByFactsSql, type DeviceFacts, type DeviceGroup, type FactsWanted } from './facts.ts';
import { devicesPerStatement, matchSql, type RuleAudience } from './match.ts';

const { sql } = Prisma;

/** The app's devices after `cursor`. `seq > 0` always holds: it is the predicate of the index to walk. */
const devicesAfter = (appId: string, cursor: Prisma.Sql, limit: number) => sql`
  SELECT * FROM devices
  WHERE app_id = ${appId}::uuid AND seq > 0 AND seq > ${cursor}
  ORDER BY seq LIMIT ${limit}`;

/** Just after an import the planner expects a small app, and would read and sort all of it for each page. */
async function readInIndexOrder<Rows>(db: Database, query: Prisma.Sql): Promise<Rows> {
  const [, rows] = await db.$transaction([
    db.$executeRaw`SELECT set_config('enable_bitmapscan', 'off', true), set_config('enable_seqscan', 'off', true)`,
    db.$queryRaw<Rows>(query),
  ]);
  return rows;
}

export const PAGE_DEVICES = 20_000;

export interface PageRequest extends FactsWanted {
  appId: string;
  audience: RuleAudience;
  cursor: number;
}

export interface Page<Group> {
  /** The devices that the audience includes, also those that it then narrows away. */
  groups: (Group & { size: number })[];
  nextCursor: number | null;
}

/** A page is bounded by what it reads, not by what matches. */
async function readPage<Group extends DeviceFacts>(
  db: Database,
  page: PageRequest,
  atMost: number,
  seqsSql: Prisma.Sql,
): Promise<Page<Group>> {
  const limit = devicesPerStatement(page.audience, atMost);
  const rows = await readInIndexOrder<(Group & { size: number; last: number })[]>(
    db,
    groupByFactsSql(
      devicesAfter(page.appId, sql`${page.cursor}`, limit),
      page,
      sql`count(*)::float8 AS size, max(seq)::float8 AS last, ${seqsSql} AS seqs`,
    ),
  );
  const read = rows.reduce((sum, row) => sum + row.size, 0);
  return {
    groups: rows.filter((row) => row.mismatch !== 'not_in_audience'),
    nextCursor: read < limit ? null : Math.max(...rows.map((row) => row.last)),
  };
}

/** The audience among the next devices of the app. */
export const readAudiencePage = (db: Database, page: PageRequest) =>
  readPage<DeviceGroup>(
    db,
    page,
    PAGE_DEVICES,
    sql`json_agg(seq) FILTER (WHERE mismatch IS DISTINCT FROM 'not_in_audience')`,
  );

/** The same with only each group's size, which allows a longer page. */
export const countAudiencePage = (db: Database, page: PageRequest) =>
  readPage<DeviceFacts>(db, page, 10 * PAGE_DEVICES, sql`NULL`);

const SAMPLE_RUNS = 100;
const SAMPLE_RUN_LENGTH = 50;
export const SAMPLE_DEVICES = SAMPLE_RUNS * SAMPLE_RUN_LENGTH;

/** The share of the app's devices that are subscribed and match, going by short runs spread over the app. */
export async function sampleAudience(db: Queryable, appId: string, audience: RuleAudience): Promise<number> {
  const runStart = sql`first + (last - first) * run / ${SAMPLE_RUNS}`;
  const [{ share }] = await db.$queryRaw<[{ share: number | null }]>`
    WITH span AS (
      SELECT min(seq) - 1 AS first, max(seq) AS last FROM devices WHERE app_id = ${appId}::uuid AND seq > 0
    )
    SELECT avg(matches::int)::float8 AS share FROM (
      SELECT DISTINCT seq, subscribed AND ${matchSql(audience, new Date())} AS matches
      FROM span, generate_series(0, ${SAMPLE_RUNS - 1}::int) AS run,
        LATERAL (${devicesAfter(appId, runStart, SAMPLE_RUN_LENGTH)}) devices
    ) sample`;
  return share ?? 0;
}
