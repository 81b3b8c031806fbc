import type { Lane } from '@pushmesh/contracts';
import {
  CHUNK_DEVICES,
  countReachable,
  findNamedMembers,
  findUnplanned,
  groupMembers,
  readAudiencePage,
  savePlannedPage,
  splitIntoChunks,
  type App,
  type Database,
  type UnplannedNotification,
} from '@pushmesh/store';
import { requireApp, type Context } from '../context.ts';
import { nextLocalTime } from './local-time.ts';

/** Cuts the audiences of an app's due notifications into chunks, a page of each in turn. */
export async function planNotifications(
  context: Context,
  { appId, lane }: { appId: string; lane: Lane },
  stopping: AbortSignal,
): Promise<void> {
  const app = await requireApp(context, appId);
  while (!stopping.aborted) {
    const due = await findUnplanned(context.db, appId, lane);
    const pages = await Promise.allSettled(due.map((notification) => planPage(context, app, notification)));
    // One notification that fails must not keep the others from their turn.
    for (const page of pages)
      if (page.status === 'rejected') context.log.warn({ err: page.reason }, 'planning failed');
    if (!pages.some((page) => page.status === 'fulfilled' && page.value)) return;
  }
}

async function readPage(
  db: Database,
  { appId, audience, cursor, startedAt, localTimeSeconds }: UnplannedNotification,
) {
  if (audience.kind === 'rule') {
    return readAudiencePage(db, {
      appId,
      audience,
      cursor,
      now: startedAt,
      byTimezone: localTimeSeconds !== null,
    });
  }
  const [members = []] = await findNamedMembers(db, [{ appId, audience }]);
  return { groups: groupMembers(members), nextCursor: null };
}

/** False if another replica planned this page first. This one then leaves the rest to it. */
async function planPage(
  { db, queues, log }: Context,
  app: App,
  notification: UnplannedNotification,
): Promise<boolean> {
  const { id, requestId, localTimeSeconds, throttlePerMinute } = notification;
  const { groups, nextCursor } = await readPage(db, notification);
  const recipients = countReachable(groups);
  const bulk = notification.planned + recipients > CHUNK_DEVICES || throttlePerMinute !== null;
  const chunks = splitIntoChunks(
    { ...notification, bulk, fcmMaxPerSecond: app.fcmMaxPerSecond },
    // The time to live runs from when the push was due, however late the planning is.
    groups.map((group) => ({
      ...group,
      dueAt:
        localTimeSeconds === null
          ? notification.sendAfter
          : nextLocalTime(notification.sendAfter, localTimeSeconds, group),
    })),
  );
  if (!(await savePlannedPage(db, notification, { chunks, recipients, bulk, nextCursor }))) return false;

  for (const provider of new Set(chunks.map((chunk) => chunk.provider))) {
    queues.wakeDispatcher({ kind: 'send', appId: app.id, lane: notification.lane, provider, bulk });
  }
  if (nextCursor === null) {
    log.info({ requestId, notificationId: id, recipients: notification.planned + recipients }, 'planned');
    queues.announce(app, 'notification.completed');
  }
  return true;
}
