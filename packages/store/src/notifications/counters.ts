import { Prisma } from '../generated/client.ts';
import { appendRollupsSql, sumOfSql } from './rollups.ts';

/**
 * Steps of a WITH query that count the final outcomes in the step `changes` (see `appendRollupsSql`). Their totals
 * also go on the notification's row, whose lock lets exactly one writer see it complete. The step `counted`
 * returns the notifications as they are afterwards.
 *
 * The rows are locked in the order of their ids, or two writers could deadlock.
 * The UPDATE fires the triggers `complete` and `report` on notifications.
 */
export const countOutcomesSql = Prisma.sql`
  ${appendRollupsSql}, totals AS (
    SELECT notification_id, ${sumOfSql('successful')} AS successful, ${sumOfSql('failed')} AS failed,
      ${sumOfSql('errored')} AS errored, ${sumOfSql('skipped')} AS skipped
    FROM changes
    GROUP BY notification_id
  ), counted AS (
    UPDATE notifications n
    SET successful = n.successful + totals.successful, failed = n.failed + totals.failed,
      errored = n.errored + totals.errored, skipped = n.skipped + totals.skipped,
      recipients = n.recipients - totals.skipped, updated_at = now()
    FROM totals
    WHERE n.id = totals.notification_id AND n.id = ANY (ARRAY(
      SELECT id FROM notifications
      WHERE id = ANY (ARRAY(SELECT notification_id FROM totals))
      ORDER BY id
      FOR NO KEY UPDATE
    ))
    RETURNING n.id, n.app_id, n.request_id, n.canceled_at, n.completed_at
  )`;
