import type { Lane } from '@pushmesh/contracts';
import type { App } from '@pushmesh/store/apps';
import { findNamedDevices, readAudiencePage, type NamedDevice } from '@pushmesh/store/audiences';
import type { Database } from '@pushmesh/store/db';
import {
  findUnplanned,
  savePlannedPages,
  type PlannedPage,
  type UnplannedNotification,
} from '@pushmesh/store/notifications';
import { readSegments } from '@pushmesh/store/segments';
import { needsTimezone } from './eligibility.ts';
import { groupNamedDevices, planPage } from './planner.ts';
import { rulesOf } from './segments.ts';
import { wakeSenders, type Services } from './services.ts';

/** Cuts the audiences of an app's due notifications into chunks, a page of each in every round. */
export async function planDueNotifications(
  services: Services,
  app: App,
  lane: Lane,
  stopping: AbortSignal,
): Promise<void> {
  const { db, queues, log } = services;
  while (!stopping.aborted) {
    const { pages, errors } = await planRound(services, app, await findUnplanned(db, app.id, lane));
    const saved = pages.length > 0 ? await savePlannedPages(db, pages) : [];
    // Only audiences that cannot be read are left, which fails the job.
    if (saved.length === 0 && errors.length > 0) throw errors[0];
    // Nothing is left, or another replica is ahead of this one and does the rest.
    if (saved.length === 0) return;

    for (const page of saved) wakeSenders(queues, page.chunks);
    const notifications = saved
      .filter((page) => page.nextCursor === null)
      .map(({ notification: { id, requestId } }) => ({ id, requestId }));
    if (notifications.length === 0) continue;
    log.info({ notifications }, 'planned');
    queues.announce(app, 'notification.completed');
  }
}

async function planRound(
  { db, log }: Services,
  app: App,
  due: UnplannedNotification[],
): Promise<{ pages: PlannedPage[]; errors: unknown[] }> {
  // Lists of ids are looked up together.
  const lists = due.flatMap(({ id, audience }) =>
    audience.kind === 'rule' ? [] : { id, appId: app.id, audience },
  );
  const found = lists.length > 0 ? await findNamedDevices(db, lists) : [];
  const namedDevices = new Map(lists.map(({ id }, index) => [id, found[index]]));

  const pages: PlannedPage[] = [];
  const errors: unknown[] = [];
  for (const unplanned of due) {
    try {
      const notification = await withPresentRules(db, unplanned);
      const { groups, nextCursor } = await readNextPage(db, notification, namedDevices.get(notification.id));
      pages.push({ notification, nextCursor, ...planPage(app, notification, groups, notification.planned) });
    } catch (err) {
      // One audience that fails must not keep the others from their turn.
      log.warn({ err, requestId: unplanned.requestId }, 'planning failed');
      errors.push(err);
    }
  }
  return { pages, errors };
}

async function withPresentRules(
  db: Database,
  notification: UnplannedNotification,
): Promise<UnplannedNotification> {
  const { appId, audience, segments } = notification;
  if (!segments) return notification;
  const rules = rulesOf(await readSegments(db, { appId, target: segments }));
  return { ...notification, audience: { ...audience, ...rules } };
}

/** A list of ids has just the one page. */
async function readNextPage(db: Database, notification: UnplannedNotification, named: NamedDevice[] = []) {
  const { appId, audience, cursor, startedAt: now, options } = notification;
  const byTimezone = needsTimezone(options);
  return audience.kind === 'rule'
    ? readAudiencePage(db, { appId, audience, cursor, now, byTimezone })
    : { groups: await groupNamedDevices(db, named, { audience, now, byTimezone }), nextCursor: null };
}
