import { randomUUIDv7 } from 'node:crypto';
import { ONESIGNAL_ID, type SendFields } from '@pushmesh/contracts';
import { liquidTextsOf } from '@pushmesh/providers';
import { jsonBytes } from '@pushmesh/runtime';
import type { Queryable } from '@pushmesh/store/db';
import type { NewNotification } from '@pushmesh/store/notifications';
import { createContentReader } from '../../content.ts';
import { Refusal } from '../../refusal.ts';
import { createSending, type PreparedSend } from '../../send.ts';
import { personIdOf, type Arrival, type Effect, type Result, type Step } from './effect.ts';
import { findSleepers } from './quiet-hours.ts';

/**
 * Roughly the most bytes of events that one notification carries for its recipients. Each of its chunks loads
 * them all.
 */
const EVENT_BYTES = 512 * 1024;

/** A run at the node, with its events as JSON text if the push reads them. */
type Recipient = Arrival & { eventsText?: string };

/** Those who can share a notification are all users, or all devices. */
function groupsOf(recipients: Recipient[]): Recipient[][] {
  let bytes = 0;
  const groups = Map.groupBy(recipients, ({ userId, eventsText = '' }) => {
    bytes += eventsText.length;
    return `${userId ? 'users' : 'devices'} ${Math.floor(bytes / EVENT_BYTES)}`;
  });
  return [...groups.values()];
}

async function withEventsIfRead(
  db: Queryable,
  { app, node }: Step<'send_push'>,
  arrivals: Arrival[],
): Promise<Recipient[]> {
  if (arrivals.every(({ events }) => events.length === 0)) return arrivals;
  const content = await createContentReader(db)(app, { template_id: node.template_id });
  if (!liquidTextsOf(content).some(({ text }) => text.includes('journey'))) return arrivals;
  return arrivals.map((arrival) => ({ ...arrival, eventsText: JSON.stringify(arrival.events) }));
}

function fieldsOf({ journey, node, trial }: Step<'send_push'>, arrivals: Arrival[]): SendFields {
  const ids = arrivals.map(personIdOf);
  const target = arrivals[0]?.userId
    ? { include_aliases: { [ONESIGNAL_ID]: ids } }
    : { include_player_ids: ids };
  const { template_id, priority = 'marketing', topic, ttl, inbox } = node;
  const ignore_quiet_hours = trial || undefined;
  return { ...target, name: journey.name, template_id, priority, topic, ttl, inbox, ignore_quiet_hours };
}

function addJourney(
  notification: NewNotification,
  { journey, node, trial }: Step<'send_push'>,
  group: Recipient[],
): void {
  const events = group.flatMap((one) => (one.eventsText ? [[personIdOf(one), one.eventsText] as const] : []));
  notification.target.journey_id = journey.id;
  notification.target.journey_node_id = node.id;
  // The marketing lane implies normal priority, with which a sleeping phone shows a push late. The user did
  // not ask for that.
  if (notification.lane === 'marketing') notification.options.highPriority = true;
  notification.options.journey = { seq: journey.seq, node: node.number, trial: trial || undefined };
  if (events.length === 0) return;
  notification.options.journey.hasEvents = true;
  notification.audience.journeyEvents = Object.fromEntries(events);
  // A claim loads them like content.
  notification.contentBytes += jsonBytes(notification.audience.journeyEvents);
}

/**
 * Those who have reached the node together share an ordinary notification. In quiet hours it is the run that waits and
 * not its push, so that an early exit, a pause or an edit can still stop it.
 */
export const sendPush: Effect<'send_push'> = async (services, step, arrivals) => {
  const { app, node } = step;
  const sending = createSending(services);
  const sends: PreparedSend[] = [];
  const results = new Map<string, Result>();

  async function prepareFor(group: Recipient[]): Promise<void> {
    if (group.length === 0) return;
    const fields = fieldsOf(step, group);
    let prepared;
    try {
      prepared = await sending.prepare({
        app,
        fields,
        requestId: randomUUIDv7(),
        origin: 'journey',
        originId: step.journey.id,
        planAtOnce: true,
      });
    } catch (err) {
      if (err instanceof Refusal && err.code === 'audience_too_large') return prepareInHalves(group);
      throw err;
    }
    // Nobody has a device, so send nothing. If somebody has one, the notification is stored to record why it
    // was skipped.
    if (prepared.reach.named?.groups.length === 0 && !node.inbox) return;
    const sleepers = findSleepers(app, prepared);
    if (sleepers.size > 0) {
      for (const one of group) results.set(one.runId, { postponedUntil: sleepers.get(personIdOf(one)) });
      return prepareFor(group.filter((one) => !sleepers.has(personIdOf(one))));
    }
    addJourney(prepared.notification, step, group);
    sends.push(prepared);
    for (const { runId } of group) results.set(runId, { notificationId: prepared.notification.id });
  }

  /** Bisects, so that a user with more devices than a send may have does not block the others' push. */
  async function prepareInHalves(group: Recipient[]): Promise<void> {
    if (group.length === 1) return;
    await prepareFor(group.slice(0, group.length >> 1));
    await prepareFor(group.slice(group.length >> 1));
  }

  for (const group of groupsOf(await withEventsIfRead(services.db, step, arrivals))) await prepareFor(group);
  for (const prepared of sends) await sending.acceptIn(services.db, prepared);
  return {
    results,
    afterCommit() {
      for (const prepared of sends) sending.wake(prepared);
    },
  };
};
