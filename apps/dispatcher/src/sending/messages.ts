import {
  composeMessage,
  fitMessage,
  fits,
  inTurns,
  languagesOf,
  personalize,
  textsIn,
  Timeout,
  withJourneyEvents,
  type Envelope,
  type Message,
} from '@pushmesh/providers';
import type { Member } from '@pushmesh/store/chunks';
import { isSendable, type Batch, type OpenChunk, type Sendable } from './batch.ts';

/** Deliveries of one chunk that get the very same message. */
interface Group {
  chunk: OpenChunk;
  deliveries: [Sendable, ...Sendable[]];
}

/** This many further languages take under a millisecond, so they skip the fair scheduling of `inTurns`. */
const FEW_LANGUAGES = 4;
/** Once Liquid has timed out for this many devices, the rest of the chunk fails without being rendered. */
const MAX_TIMEOUTS = 3;

class TooLarge extends Error {}

function envelopeOf({ app, source }: Batch, chunk: OpenChunk): Envelope {
  const { ttl, highPriority } = chunk.notification.options;
  const { live_activity: activity } = chunk.notification.content;
  const isUrgent = activity ? activity.priority !== 5 : source.lane === 'transactional' || highPriority;
  return {
    notificationId: chunk.notificationId,
    oneSignalPayload: app.onesignalPayload,
    priority: isUrgent ? 'high' : 'normal',
    ttlSeconds: ttl && Math.min(ttl, Math.ceil(chunk.expiresInMs / 1000)),
  };
}

function groupsOf(chunk: OpenChunk): Group[] {
  const sendable = chunk.deliveries.filter(isSendable);
  if (chunk.personal) return sendable.map((delivery) => ({ chunk, deliveries: [delivery] }));
  const isTranslated = languagesOf(chunk.notification.content).length > 0;
  const byLanguage = Map.groupBy(sendable, ({ member }) => isTranslated && member.language);
  return [...byLanguage.values()].map((deliveries) => ({ chunk, deliveries }) as Group);
}

/**
 * The fallback when an alert cannot be rendered. The state must still go out: a Live Activity that misses its
 * end stays on the screen for hours.
 */
function activityWithoutAlert(batch: Batch, chunk: OpenChunk) {
  const { live_activity } = chunk.notification.content;
  if (!live_activity || live_activity.event === 'start') return undefined;
  return composeMessage({ live_activity }, envelopeOf(batch, chunk), textsIn({}, null));
}

function fail(group: Group, error: Error): void {
  const reason = error instanceof TooLarge ? 'too_large' : 'template_error';
  for (const delivery of group.deliveries) delivery.result = { status: 'errored', reason };
}

/** Returns what makes the message for a reader of that chunk. */
function composerFor(batch: Batch, chunk: OpenChunk): (reader: Member) => Message | Error {
  const { content } = chunk.notification;
  const { provider } = batch.source;
  const envelope = envelopeOf(batch, chunk);
  const personalFor = chunk.personal ? personalize(content, envelope) : undefined;
  return (reader) => {
    const message =
      personalFor?.(withJourneyEvents(reader, chunk.journeyEvents)) ??
      composeMessage(content, envelope, textsIn(content, reader.language));
    // Fixed text fitted when it was accepted, but the app may have turned on OneSignal's payload since.
    if (fits(message, provider)) return message;
    const fitted = fitMessage(message, provider);
    return fits(fitted, provider) ? fitted : new TooLarge();
  };
}

/**
 * Yields the messages of a batch in order, some at a time, each with the group that gets it. A delivery for which
 * no message can be made gets its result instead.
 */
export async function* messagesOf(batch: Batch): AsyncGenerator<[Message, Group][]> {
  const timeouts = new Map<OpenChunk, number>();
  // Only the latest is kept, because parsed Liquid takes many times the memory of its text.
  let composer: { chunk: OpenChunk; messageFor: ReturnType<typeof composerFor> } | undefined;

  function compose({ chunk, deliveries }: Group): Message | Error {
    if ((timeouts.get(chunk) ?? 0) >= MAX_TIMEOUTS) return new Error('given up');
    if (composer?.chunk !== chunk) composer = { chunk, messageFor: composerFor(batch, chunk) };
    return composer.messageFor(deliveries[0].member);
  }

  const groups = batch.chunks.flatMap(groupsOf);
  const isCostly =
    batch.chunks.some(({ personal }) => personal) || groups.length > batch.chunks.length + FEW_LANGUAGES;
  const slices = isCostly
    ? inTurns(batch.app.id, groups, compose)
    : [groups.map((item) => ({ item, result: compose(item) }))];
  for await (const slice of slices) {
    const messages: [Message, Group][] = [];
    for (const { item: group, result } of slice) {
      const { chunk } = group;
      if (result instanceof Timeout) timeouts.set(chunk, (timeouts.get(chunk) ?? 0) + 1);
      const message = result instanceof Error ? (activityWithoutAlert(batch, chunk) ?? result) : result;
      if (message instanceof Error) fail(group, message);
      else messages.push([message, group]);
    }
    yield messages;
  }
}
