import type { Audience, ProviderName } from '@pushmesh/contracts';
import { isAtCapSql, type FrequencyCap } from '../chunks/frequency.ts';
import { asArray, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { devicesPerStatement, mismatchSql, type Mismatch } from './match.ts';

const { sql } = Prisma;

/** What the eligibility rules know about a device. An optional fact is read only where it can matter. */
export interface DeviceFacts {
  unreachable: 'deleted' | 'opted_out' | 'dead_token' | null;
  mismatch?: Mismatch | null;
  /** It has left the user for whom the push was planned. */
  userChanged?: boolean;
  /** Its frequency cap is used up: for certain, or only if a push that is now in flight is accepted. */
  cap?: 'reached' | 'pending' | null;
  timezoneId?: string | null;
  timezone?: number | null;
}

/** Devices that have the same provider and the same facts, so that the rules are asked once for all. */
export interface DeviceGroup extends DeviceFacts {
  provider: ProviderName;
  seqs: number[];
}

/** Which facts to read. Each one more makes more and smaller groups. */
export interface FactsWanted {
  audience: Audience;
  /** The moment from which filters such as `last_session` count. */
  now: Date;
  byTimezone: boolean;
  cap?: FrequencyCap;
}

export const unreachableSql = sql`
  CASE WHEN notification_types <= 0 THEN 'opted_out' WHEN dead_at IS NOT NULL THEN 'dead_token' END`;

/**
 * Groups rows of `devices` by their facts, and works out `aggregates` over each group's `seq`.
 * OFFSET 0 makes Postgres work out each fact once, however often the outer query names it.
 */
export function groupByFactsSql(devices: Prisma.Sql, wanted: FactsWanted, aggregates: Prisma.Sql) {
  const facts = sql`provider, mismatch, unreachable, cap, "timezoneId", timezone`;
  return sql`
    SELECT ${facts}, ${aggregates}
    FROM (
      SELECT seq, provider, ${mismatchSql(wanted.audience, wanted.now)}, ${unreachableSql},
        ${wanted.cap ? sql`CASE WHEN ${isAtCapSql(wanted.cap)} THEN 'reached' END` : sql`NULL`},
        ${wanted.byTimezone ? sql`timezone_id, timezone` : sql`NULL, NULL::int`}
      FROM (${devices}) devices
      OFFSET 0
    ) device (seq, ${facts})
    GROUP BY ${facts}`;
}

export async function groupDevices(
  db: Queryable,
  seqs: number[],
  wanted: FactsWanted,
): Promise<DeviceGroup[]> {
  const groups: DeviceGroup[] = [];
  const size = devicesPerStatement(wanted.audience, seqs.length);
  for (let start = 0; start < seqs.length; start += size) {
    const some = asArray(seqs.slice(start, start + size), 'bigint');
    const devices = sql`SELECT * FROM devices WHERE seq = ANY (${some})`;
    groups.push(
      ...(await db.$queryRaw<DeviceGroup[]>(groupByFactsSql(devices, wanted, sql`json_agg(seq) AS seqs`))),
    );
  }
  return groups;
}
