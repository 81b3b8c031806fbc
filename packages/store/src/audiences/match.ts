import type { Audience, ProviderName } from '@pushmesh/contracts';
import { asArray, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { ruleSql } from './rule-sql.ts';

const { sql } = Prisma;

export type NamedAudience = Exclude<Audience, { kind: 'rule' }>;
export type RuleAudience = Extract<Audience, { kind: 'rule' }>;

/** The part of an audience that a device does not meet. */
export type Mismatch = 'not_in_audience' | 'excluded_segment' | 'only_if';

/** What the eligibility rules know about a device. An optional fact is read only where it can matter. */
export interface DeviceFacts {
  unreachable: 'opted_out' | 'dead_token' | null;
  mismatch?: Mismatch | null;
  timezoneId?: string | null;
  timezone?: number | null;
}

/** Devices that have the same provider and the same facts, so that the rules are asked once for all. */
export interface DeviceGroup extends DeviceFacts {
  provider: ProviderName;
  seqs: number[];
}

export const unreachableSql = sql`
  CASE WHEN notification_types <= 0 THEN 'opted_out' WHEN dead_at IS NOT NULL THEN 'dead_token' END`;

export const isNarrowed = ({ exclude, onlyIf }: Audience) => Boolean(exclude?.length || onlyIf);

/** The `Mismatch` of a row of `devices`, or null. A list of ids is taken to name the row. */
export function mismatchSql(audience: Audience, now: Date): Prisma.Sql {
  const { exclude = [], onlyIf, deviceTypes } = audience;
  const included = audience.kind === 'rule' ? ruleSql(audience.include, now) : sql`true`;
  const onPlatform = deviceTypes ? sql`device_type = ANY (${deviceTypes}::smallint[])` : sql`true`;
  return sql`CASE
    WHEN NOT (${onPlatform} AND ${included}) THEN 'not_in_audience'
    WHEN ${ruleSql(exclude, now)} THEN 'excluded_segment'
    WHEN NOT ${onlyIf ? ruleSql(onlyIf, now) : sql`true`} THEN 'only_if'
  END`;
}

export const matchSql = (audience: Audience, now: Date) => sql`(${mismatchSql(audience, now)} IS NULL)`;

export function countConditions(audience: Audience): number {
  const { exclude = [], onlyIf = [] } = audience;
  return [...(audience.kind === 'rule' ? audience.include : []), ...exclude, ...onlyIf].flat().length;
}

/** How many devices one statement may read: the more filters, the fewer, so that none comes near a timeout. */
export const devicesPerStatement = (audience: Audience, atMost: number) =>
  Math.min(atMost, Math.ceil(2_000_000 / countConditions(audience)));

/** Those of the devices that do not meet the audience's rules, by `seq`. */
export async function findMismatches(db: Queryable, audience: Audience, seqs: number[], now: Date) {
  const mismatches = new Map<number, Mismatch>();
  const size = devicesPerStatement(audience, 20_000);
  for (let start = 0; start < seqs.length; start += size) {
    const groups = await db.$queryRaw<{ mismatch: Mismatch | null; seqs: number[] }[]>`
      SELECT ${mismatchSql(audience, now)} AS mismatch, json_agg(seq) AS seqs
      FROM devices
      WHERE seq = ANY (${asArray(seqs.slice(start, start + size), 'bigint')})
      GROUP BY 1`;
    for (const group of groups) {
      if (group.mismatch) for (const seq of group.seqs) mismatches.set(seq, group.mismatch);
    }
  }
  return mismatches;
}
