import type { Queryable } from '../db/database.ts';
import { addToCountersSql } from './counters.ts';

/**
 * Chunks in a dispatcher's hands finish there. The mark is committed first: a retry recorded before it
 * is seen by the second statement, and one recorded after it is due at once and skipped by its claim.
 */
export async function cancelUnsent(db: Queryable, id: string): Promise<void> {
  await db.$executeRaw`
    UPDATE notifications SET canceled_at = coalesce(canceled_at, now()), plan_cursor = NULL,
      canceled_cursor = coalesce(canceled_cursor, plan_cursor),
      next_turn_at = '-infinity', updated_at = now()
    WHERE id = ${id}::uuid AND completed_at IS NULL`;
  await db.$executeRaw`
    WITH changes (notification_id, counter, breakdown_key, amount) AS (
      UPDATE chunks SET finished_at = now(), outcome = 'skipped:cancelled'
      WHERE id = ANY (ARRAY(
        SELECT id FROM chunks WHERE notification_id = ${id}::uuid AND outcome IS NULL AND lease IS NULL FOR UPDATE SKIP LOCKED
      ))
      RETURNING notification_id, 'skipped', ':skipped:cancelled', size
    ), ${addToCountersSql}
    SELECT FROM counted`;
}
