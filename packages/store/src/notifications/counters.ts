import { Prisma } from '../generated/client.ts';

/**
 * Two steps of a WITH query that add the rows of the step `changes` to their notifications' counters.
 * A row is (notification_id, counter, breakdown_key, amount); with no amount it only locks the
 * notification. The step `counted` returns the notifications as they are afterwards.
 */
export const addToCountersSql = (() => {
  const total = (counter: string) =>
    `coalesce(sum(amount) FILTER (WHERE counter = '${counter}'), 0) AS ${counter}`;
  const counters = ['successful', 'failed', 'errored', 'skipped', 'received', 'clicked'];
  // The rows are locked in order first, or two writers could deadlock.
  return Prisma.raw(`
    sums AS (
      SELECT notification_id, ${counters.map(total).join(', ')},
        coalesce(jsonb_object_agg(breakdown_key, amount) FILTER (WHERE amount > 0), '{}') AS breakdown
      FROM (
        SELECT notification_id, counter, breakdown_key, sum(amount) AS amount FROM changes GROUP BY 1, 2, 3
      ) merged GROUP BY notification_id
    ), counted AS (
      UPDATE notifications n SET ${counters.map((counter) => `${counter} = n.${counter} + sums.${counter}`).join(', ')},
        recipients = n.recipients - sums.skipped, breakdown = add_counts(n.breakdown, sums.breakdown), updated_at = now()
      FROM sums
      WHERE n.id = sums.notification_id AND n.id = ANY (ARRAY(
        SELECT id FROM notifications WHERE id = ANY (ARRAY(SELECT notification_id FROM sums)) ORDER BY id FOR NO KEY UPDATE
      ))
      RETURNING n.id, n.app_id, n.request_id, n.send_after, n.canceled_at, n.completed_at
    )`);
})();
