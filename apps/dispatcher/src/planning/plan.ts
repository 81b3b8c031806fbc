import type { Lane } from '@pushmesh/contracts';
import { largestChunk } from '@pushmesh/providers';
import type { App } from '@pushmesh/store/apps';
import {
  findNamedMembers,
  groupMembers,
  readAudiencePage,
  type MemberGroup,
} from '@pushmesh/store/audiences';
import { CHUNK_DEVICES, countReachable, splitIntoChunks } from '@pushmesh/store/chunks';
import {
  findUnplanned,
  savePlannedPages,
  type PlannedPage,
  type UnplannedNotification,
} from '@pushmesh/store/notifications';
import { requireApp, type Context } from '../context.ts';
import { nextLocalTime } from './local-time.ts';

/** Cuts the audiences of an app's due notifications into chunks, a page of each in every round. */
export async function planNotifications(
  context: Context,
  { appId, lane }: { appId: string; lane: Lane },
  stopping: AbortSignal,
): Promise<void> {
  const { db, queues, log } = context;
  const app = await requireApp(context, appId);
  while (!stopping.aborted) {
    const pages = await readPages(context, app, await findUnplanned(db, appId, lane));
    const saved = pages.length > 0 ? await savePlannedPages(db, pages) : [];
    // Nothing is left, or another replica is ahead of this one and does the rest.
    if (saved.length === 0) return;

    for (const { provider, bulk, outcome } of saved.flatMap((page) => page.chunks)) {
      if (!outcome) queues.wakeDispatcher({ kind: 'send', appId, lane, provider, bulk });
    }
    const notifications = saved
      .filter((page) => page.nextCursor === null)
      .map(({ notification: { id, requestId } }) => ({ id, requestId }));
    if (notifications.length === 0) continue;
    log.info({ notifications }, 'planned');
    queues.announce(app, 'notification.completed');
  }
}

/** Lists of ids are looked up together, and each has just the one page. */
async function readPages(
  { db, log }: Context,
  app: App,
  due: UnplannedNotification[],
): Promise<PlannedPage[]> {
  const named = due.flatMap(({ audience }, index) =>
    audience.kind === 'rule' ? [] : { appId: app.id, audience, index },
  );
  const members = named.length > 0 ? await findNamedMembers(db, named) : [];
  const pages = named.map(({ index }, place) =>
    cut(app, due[index] as UnplannedNotification, groupMembers(members[place] ?? []), null),
  );
  for (const notification of due) {
    const { audience, cursor, startedAt: now, localTimeSeconds } = notification;
    if (audience.kind !== 'rule') continue;
    try {
      const page = await readAudiencePage(db, {
        appId: app.id,
        audience,
        cursor,
        now,
        byTimezone: localTimeSeconds !== null,
      });
      pages.push(cut(app, notification, page.groups, page.nextCursor));
    } catch (err) {
      // One audience that fails must not keep the others from their turn.
      log.warn({ err, requestId: notification.requestId }, 'planning failed');
    }
  }
  return pages;
}

function cut(
  app: App,
  notification: UnplannedNotification,
  groups: MemberGroup[],
  nextCursor: number | null,
): PlannedPage {
  const { sendAfter, localTimeSeconds, throttlePerMinute } = notification;
  const recipients = countReachable(groups);
  const bulk = notification.planned + recipients > CHUNK_DEVICES || throttlePerMinute !== null;
  const chunks = splitIntoChunks(
    { ...notification, bulk, largestChunk: (provider) => largestChunk(app, provider) },
    // The time to live runs from when the push was due, however late the planning is.
    groups.map((group) => ({
      ...group,
      dueAt: localTimeSeconds === null ? sendAfter : nextLocalTime(sendAfter, localTimeSeconds, group),
    })),
  );
  return { notification, chunks, recipients, bulk, nextCursor };
}
