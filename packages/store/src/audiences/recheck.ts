import type { Audience } from '@pushmesh/contracts';
import { asArray, asJson, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { isEveryone, isNarrowed, matchSql } from './match.ts';

const { sql } = Prisma;

/** A broadcast, and a plain list of player ids, are for the device whoever holds it. */
const isForAnyUser = (audience: Audience) =>
  audience.kind === 'rule'
    ? isEveryone({ ...audience, deviceTypes: undefined })
    : audience.kind === 'devices' && !isNarrowed(audience);

/** Whether the present user of a row of `devices` has one of the audience's aliases, if it goes by aliases. */
const isNamedSql = (audience: Audience) =>
  audience.kind !== 'users'
    ? sql`true`
    : sql`EXISTS (
      SELECT FROM (
        VALUES ('external_id', devices.external_user_id), ('onesignal_id', devices.user_id::text)
        UNION ALL
        SELECT label, value FROM aliases WHERE user_id = devices.user_id
      ) alias (label, value)
      WHERE (SELECT ${asJson(audience.aliases)}::jsonb) -> label ? value
    )`;

/**
 * Of devices that have left a user since a notification was planned, those that its audience no longer takes in.
 * `leftUserAtMs` is when the last of them left, as the caller read it. One that has left again since then is
 * among those returned, because what the caller has read of it is another user's.
 */
export async function findStrangers(
  db: Queryable,
  notificationId: string,
  seqs: number[],
  leftUserAtMs: number,
): Promise<number[]> {
  const stored = await db.notification.findUniqueOrThrow({
    where: { id: notificationId },
    select: { audience: true, startedAt: true },
  });
  const audience = stored.audience as Audience | null;
  // With no audience it is complete, so another dispatcher has taken over these devices.
  if (!audience) return seqs;
  if (isForAnyUser(audience)) return [];
  const rows = await db.$queryRaw<{ seq: number }[]>`
    SELECT seq::float8 FROM devices
    WHERE seq = ANY (${asArray(seqs, 'bigint')}) AND NOT (
      left_user_at <= ${new Date(leftUserAtMs)}
      AND ${isNamedSql(audience)}
      AND ${matchSql(audience, stored.startedAt as Date)}
    )`;
  return rows.map(({ seq }) => seq);
}
