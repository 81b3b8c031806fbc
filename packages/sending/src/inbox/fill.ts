import type { Audience, StoredContent } from '@pushmesh/contracts';
import { inTurns, withJourneyEvents } from '@pushmesh/providers';
import { jsonBytes } from '@pushmesh/runtime';
import type { Database, Queryable } from '@pushmesh/store/db';
import { drawOf } from '@pushmesh/store/experiments';
import {
  loadInboxReaders,
  openInboxSend,
  readInboxRange,
  storeInboxMessages,
  type InboxReader,
  type InboxRecipient,
  type NewInboxMessage,
  type RecipientGroup,
} from '@pushmesh/store/inbox';
import type { UnplannedNotification } from '@pushmesh/store/notifications';
import { eligibilityFor } from '../eligibility.ts';
import { localDueTime } from '../local-time.ts';
import { topicOf } from '../topics.ts';
import { createComposer } from './compose.ts';

/** After this long a page ends early, so that the app's other sends get their turn. */
const PAGE_MS = 500;
/** Limits for one commit, since a long transaction delays every app's feed. */
const BATCH_MESSAGES = 5000;
const BATCH_PERSONAL_MESSAGES = 2000;
const BATCH_BYTES = 2_000_000;

interface Recipient extends InboxRecipient {
  variant: RecipientGroup['variant'];
}

/**
 * Each person once, in the order of their devices. The rules are asked as if every device could be pushed to, and
 * with no cap, so they skip only those who are left out on purpose.
 */
function recipientsOf({ sendAfter, options }: UnplannedNotification, groups: RecipientGroup[]): Recipient[] {
  const verdictOf = eligibilityFor({ now: sendAfter, sendAfter, options });
  const found = groups
    .filter((group) => verdictOf({ ...group, unreachable: null }).action !== 'skip')
    .flatMap(({ seqs, userIds, variant }) =>
      seqs.map((seq, index) => ({ seq, userId: userIds[index] ?? null, variant })),
    )
    .sort((a, b) => a.seq - b.seq);
  const seen = new Set<string>();
  return found.filter(({ userId }) => !userId || (!seen.has(userId) && seen.add(userId)));
}

/**
 * Only a local delivery time delays a message. Quiet hours, best time and a throttle apply only to pushes.
 */
function dueTimesOf({ sendAfter, options }: UnplannedNotification) {
  const byZone = new Map<string, Date>();
  return (reader: InboxReader | undefined): Date => {
    if (!options.delivery_time_of_day || !reader) return sendAfter;
    const zone = `${reader.timezoneId} ${reader.timezone}`;
    const dueAt = byZone.get(zone) ?? localDueTime(sendAfter, options, reader);
    byZone.set(zone, dueAt);
    return dueAt;
  };
}

/**
 * Returns a function that composes the next batch of messages: at least one, and at most what a commit may
 * hold.
 */
function createBatcher(db: Queryable, notification: UnplannedNotification, content: StoredContent) {
  const { appId, options, sendAfter } = notification;
  const { compose, isPersonal, isTranslated } = createComposer(content, options);
  const dueAtFor = dueTimesOf(notification);
  const messageOf = ({ userId, seq, variant }: Recipient, reader?: InboxReader): NewInboxMessage => ({
    userId,
    seq,
    dueAt: dueAtFor(reader),
    ...compose(variant, reader && withJourneyEvents(reader, notification.audience?.journeyEvents)),
  });

  return async (waiting: Recipient[], endsAt: number): Promise<NewInboxMessage[]> => {
    const recipients = waiting.slice(0, isPersonal ? BATCH_PERSONAL_MESSAGES : BATCH_MESSAGES);
    if (!isPersonal && !isTranslated && !options.delivery_time_of_day)
      return recipients.map((recipient) => messageOf(recipient));

    const readers = await loadInboxReaders(db, recipients, isPersonal);
    const pairs = readers.map((reader, index) => [recipients[index] as Recipient, reader] as const);
    const messages: NewInboxMessage[] = [];
    let bytes = 0;
    for await (const slice of inTurns(appId, pairs, (pair) => messageOf(...pair))) {
      for (const { item, result } of slice) {
        const message: NewInboxMessage = result instanceof Error ? { ...item[0], dueAt: sendAfter } : result;
        messages.push(message);
        bytes += message.personal ? jsonBytes(message.personal) : 0;
      }
      if (bytes > BATCH_BYTES || performance.now() > endsAt) break;
    }
    return messages;
  };
}

/**
 * Stores the messages of the planner's next page, which ends at the device `last`, or with null at the end of the
 * audience. If it gets through only a part, it gives the device at which the page must end instead.
 *
 * It runs before the page is saved, so a message is there before its push. Doing it twice changes nothing.
 */
export async function fillInboxes(
  db: Database,
  notification: UnplannedNotification,
  audience: Audience,
  last: number | null,
): Promise<number | null> {
  const { id, appId, cursor, startedAt: now, sendAfter, options } = notification;
  const content = await openInboxSend(db, notification);
  if (!content) return null;
  const facts = { now, byTimezone: false, topic: topicOf(appId, options), draw: drawOf(notification) };
  const { groups, stoppedAt } = await readInboxRange(db, { ...facts, appId, audience, cursor, last });
  const nextBatch = createBatcher(db, notification, content);
  const winnerAt = options.test && new Date(sendAfter.getTime() + options.test.decide_after_seconds * 1000);
  const endsAt = performance.now() + PAGE_MS;
  for (let waiting = recipientsOf(notification, groups); waiting.length > 0;) {
    const messages = await nextBatch(waiting, endsAt);
    await storeInboxMessages(db, id, messages, { winnerAt, topic: options.topic });
    waiting = waiting.slice(messages.length);
    if (waiting.length > 0 && performance.now() > endsAt) return (messages.at(-1) as NewInboxMessage).seq;
  }
  return stoppedAt;
}
