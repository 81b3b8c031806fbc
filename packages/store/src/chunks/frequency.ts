import { asArray, type Queryable } from '../db/database.ts';

/**
 * Counts a push towards each device's cap and returns the devices that had room for it. A push counts
 * once however often it is tried, from its last try.
 */
export async function countTowardsCap(
  db: Queryable,
  notificationId: string,
  seqs: number[],
  cap: { count: number; seconds: number },
): Promise<Set<number>> {
  const [{ allowed }] = await db.$queryRaw<[{ allowed: number[] | null }]>`
    WITH counted AS (
      INSERT INTO frequency_counts AS old (device_seq, pushes)
      SELECT seq, jsonb_build_object(${notificationId}::text, extract(epoch FROM now()))
      FROM devices WHERE seq = ANY (${asArray(seqs, 'bigint')}) ORDER BY seq FOR KEY SHARE
      ON CONFLICT (device_seq) DO UPDATE SET pushes = (
        SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(old.pushes)
        WHERE value::numeric > extract(epoch FROM now()) - ${cap.seconds}::int
      ) || excluded.pushes
      WHERE old.pushes ? ${notificationId}::text OR ${cap.count}::int > (
        SELECT count(*) FROM jsonb_each(old.pushes) WHERE value::numeric > extract(epoch FROM now()) - ${cap.seconds}::int
      )
      RETURNING device_seq
    )
    SELECT json_agg(device_seq) AS allowed FROM counted`;
  return new Set(allowed);
}
