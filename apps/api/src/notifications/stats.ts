import { getStats, type Totals } from '@pushmesh/contracts';
import { readHourlyStats } from '@pushmesh/store/apps';
import { findNotificationsBetween, notificationView } from '@pushmesh/store/notifications';
import type { Context } from '../context.ts';
import { invalidField } from '../http/errors.ts';
import type { Router } from '../http/router.ts';

const HOUR_MS = 3_600_000;
const LISTED_NOTIFICATIONS = 100;

export function addStatsRoute(router: Router, { db }: Context): void {
  router(getStats, async ({ app, query }) => {
    const end = query.to?.getTime() ?? Math.max(Date.now(), query.from?.getTime() ?? 0);
    const start = query.from?.getTime() ?? end - 24 * HOUR_MS;
    if (start > end) throw invalidField('from', 'from: is later than to');
    // Totals are kept by the hour, so the window widens to whole hours.
    const from = new Date(Math.floor(start / HOUR_MS) * HOUR_MS);
    const to = new Date(Math.ceil(end / HOUR_MS) * HOUR_MS);

    const [series, notifications] = await Promise.all([
      readHourlyStats(db, app.id, from, to, query.bucket),
      findNotificationsBetween(db, app.id, from, to, LISTED_NOTIFICATIONS),
    ]);
    const totals: Totals = { recipients: 0, successful: 0, failed: 0, errored: 0, received: 0, clicked: 0 };
    for (const counter of Object.keys(totals) as (keyof Totals)[]) {
      totals[counter] = series.reduce((sum, bucket) => sum + bucket[counter], 0);
    }
    return {
      from: from.toISOString(),
      to: to.toISOString(),
      bucket: query.bucket,
      totals,
      series: series.map((bucket) => ({ ...bucket, start: bucket.start.toISOString() })),
      notifications: notifications.map(notificationView).map((view) => {
        const { id, name, queued_at, completed_at, recipients, successful, failed, errored, received } = view;
        const counters = { recipients, successful, failed, errored, received, clicked: view.converted };
        return { id, name, queued_at, completed_at, ...counters };
      }),
    };
  });
}
