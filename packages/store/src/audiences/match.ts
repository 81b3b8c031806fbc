import type { Audience } from '@pushmesh/contracts';
import { Prisma } from '../generated/client.ts';
import { ruleSql } from './rule-sql.ts';

const { sql } = Prisma;

export type NamedAudience = Exclude<Audience, { kind: 'rule' }>;
export type RuleAudience = Extract<Audience, { kind: 'rule' }>;

/** The part of an audience that a device does not meet. */
export type Mismatch = 'not_in_audience' | 'excluded_segment' | 'only_if';

export const isNarrowed = ({ exclude, onlyIf }: Audience) => Boolean(exclude?.length || onlyIf);

export const isEveryone = (audience: RuleAudience) =>
  audience.include.some((group) => group.length === 0) && !isNarrowed(audience) && !audience.deviceTypes;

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
