import { randomUUIDv7 } from 'node:crypto';
import type { Lane, LiveActivity, Origin, SegmentRefs, SendFields } from '@pushmesh/contracts';
import { jsonBytes, traceIdOf } from '@pushmesh/runtime';
import type { App, StoredAnswer } from '@pushmesh/store/apps';
import { countConditions } from '@pushmesh/store/audiences';
import { CHUNK_DEVICES } from '@pushmesh/store/chunks';
import { groupCommitPerApp, runAlongside, type Alongside } from '@pushmesh/store/db';
import { drawOf } from '@pushmesh/store/experiments';
import { acceptNotifications, type Acceptance, type NewNotification } from '@pushmesh/store/notifications';
import { acceptIn, needsOwnCommit } from './accept.ts';
import { readActivityTarget } from './activities/send.ts';
import { capAtSending } from './cap.ts';
import { createContentReader, isSilent } from './content.ts';
import { checkEarlierPushes, rulesByField } from './earlier-pushes.ts';
import { responseSecondsOf } from './experiments/lead-time.ts';
import {
  checkMetric,
  checkVariants,
  contentsOf,
  readExperiment,
  withoutHoldout,
  withVariants,
} from './experiments/setup.ts';
import { checkFallback } from './fallback/sends.ts';
import { checkInboxContents } from './inbox/check.ts';
import { readOptions } from './options.ts';
import { planPage } from './plan-page.ts';
import { checkQuietHours } from './quiet-hours.ts';
import { createReachFinder, type Reach } from './reach.ts';
import { checkReviewToken } from './review.ts';
import { wakeSenders, type Services } from './services.ts';
import { traceCreation } from './spans.ts';
import { readTarget } from './target.ts';
import { timingFactsFor } from './timing.ts';
import { checkTopic, topicOf } from './topics.ts';
import { weightOf } from './weight.ts';

export interface SendCommand {
  app: App;
  fields: SendFields;
  /** Ties the send to its lines in the logs. */
  requestId: string;
  /** Of the call that asked for it, if that is traced. */
  traceparent?: string;
  sentBy?: string;
  /** Left out, it is `api`. */
  origin?: Origin;
  /** The id of its schedule or journey. Such a send begins a trace of its own. */
  originId?: string;
  /** The lane if `fields` has no priority. Left out, the target decides. */
  defaultLane?: Lane;
  /** Count the recipients exactly, since the send will not be stored. */
  dryRun?: boolean;
  /** For work that was stored earlier: when it was due. It goes out like a send that was scheduled for then. */
  dueAt?: Date;
  /**
   * For work that was stored earlier: its segments by id, which replace the names in `fields`, since a
   * segment can be renamed.
   */
  segments?: SegmentRefs;
  /**
   * Plan a list of ids in this call however long it is, which saves the dispatcher a second lookup. For
   * workers only.
   */
  planAtOnce?: boolean;
  /** Makes it a Live Activity's push. Its timestamp is replaced when it is stored, unless it repeats another. */
  activity?: LiveActivity;
  /** Gives a promise if content of that weight must wait its turn. */
  admitContent?: (weight: number) => Promise<void> | undefined;
}

/** A send that has passed every check, and is not stored yet. */
export interface PreparedSend extends Omit<Acceptance, 'answer'> {
  reach: Reach;
  warnings: string[];
  /** It is due now and has no recipient and no inbox, so storing it would do nothing. */
  reachesNobody: boolean;
}

/**
 * Plans a small send that is due now, so that it skips the dispatcher's planner. Returns undefined for any
 * other. An experiment always needs the planner, which stores its participants and sets its timer.
 */
function planIfSmall(
  { app, planAtOnce }: SendCommand,
  notification: NewNotification,
  { named, exact }: Reach,
) {
  if (!named || !exact || notification.sendAfter || notification.options.experiment) return undefined;
  if (!planAtOnce && named.groups.reduce((sum, { seqs }) => sum + seqs.length, 0) > CHUNK_DEVICES)
    return undefined;
  // The dispatcher's planning also stores the inbox's messages.
  if (notification.options.inbox) return undefined;
  const page = planPage(app, notification, named.groups);
  // Only the planner's UPDATE can complete a notification with no recipients, or count those who have the
  // topic off.
  return (page.bulk && !planAtOnce) || page.recipients === 0 || page.declined > 0 ? undefined : page;
}

/**
 * The send use case, in two steps: `prepare` checks and reads, and `accept` stores. Either throws a `Refusal`
 * for what cannot be sent. A worker that must store a send together with its own writes prepares it first,
 * calls `acceptIn` inside its transaction, and `wake` after the commit.
 */
export function createSending(services: Services) {
  const { db, queues, log, tracer } = services;
  const readContent = createContentReader(db);
  const findReach = createReachFinder(db);

  async function readContentInTurn({ app, fields, admitContent }: SendCommand) {
    const read = async () => withVariants(await readContent(app, fields), fields);
    const content = await read();
    const turn = admitContent?.(weightOf(content));
    // It is read again after the wait, because a long queue that held its content would fill the memory.
    return turn ? turn.then(read) : content;
  }

  // One line for a whole commit, or logging would cost as much as storing.
  function logAccepted(acceptances: Acceptance[]) {
    const notifications = acceptances.map(({ notification: { id, appId, requestId, traceparent } }) => ({
      id,
      appId,
      requestId,
      trace_id: traceIdOf(traceparent),
    }));
    log.info({ notifications }, 'accepted');
  }

  const acceptTogether = groupCommitPerApp(async (acceptances: Acceptance[]) => {
    const stored = await acceptNotifications(db, acceptances);
    logAccepted(acceptances.filter((_, index) => stored[index]));
    return stored;
  });

  async function acceptAlone(acceptance: Acceptance, alongside?: Alongside) {
    const stored = await db.$transaction(async (tx) => {
      const accepted = await acceptIn(tx, acceptance);
      if (accepted) await runAlongside(tx, alongside);
      return accepted;
    });
    if (stored) logAccepted([acceptance]);
    return stored;
  }

  async function prepare(command: SendCommand): Promise<PreparedSend> {
    const { app, fields, activity, dryRun = false } = command;
    const startedAt = tracer ? performance.now() : 0;
    const { target, audience } = await (activity
      ? readActivityTarget(db, app.id, fields, activity)
      : readTarget(db, app.id, fields, command.segments));
    const experiment = readExperiment(app, fields);
    const content = await readContentInTurn(command);
    if (activity) content.live_activity = activity;
    const { bytes: contentBytes, warnings } = await checkVariants(app, content, audience.deviceTypes);
    const {
      lane,
      options,
      sendAfter = command.dueAt,
    } = readOptions(fields, command.defaultLane, audience.kind !== 'rule');
    if (contentsOf(content).every(isSilent)) options.silent = true;
    if (options.inbox) checkInboxContents(contentsOf(content));
    options.experiment = experiment;
    if (options.test) warnings.push(...(await checkMetric(db, app, options.test.metric, options.silent)));
    if (countConditions(audience) > 0)
      await checkEarlierPushes(services, app.id, rulesByField(audience, target), sendAfter);
    const topic = topicOf(app.id, options);
    if (topic) await checkTopic(db, topic);
    if (options.confirm_within) warnings.push(...(await checkFallback(db, app)));
    warnings.push(...checkQuietHours(app.quietHours, options));
    if (fields.review_token) checkReviewToken({ target, audience, content }, fields.review_token);
    // The cap is applied at each try, so only a dry run has to allow for it here.
    const cap = dryRun ? capAtSending(app, options, sendAfter) : undefined;
    const id = randomUUIDv7();
    // A dry run draws no holdout: the real send has another id, and so would draw other people.
    const draw = options.holdout_percent && !dryRun ? drawOf({ id, options }) : undefined;
    const eligible = await findReach(
      { appId: app.id, audience, timing: timingFactsFor(app, options), cap, topic, draw },
      dryRun,
    );
    const reach = withoutHoldout(eligible, options, !dryRun);
    // A scheduled run is not refused if its audience has outgrown its test, since there is no caller to tell.
    if (experiment) experiment.responseSeconds = responseSecondsOf(options, reach.recipients, !command.dueAt);
    const notification: NewNotification = {
      id,
      appId: app.id,
      requestId: command.requestId,
      name: fields.name,
      externalId: fields.external_id,
      sentBy: command.sentBy,
      origin: command.origin,
      content,
      audience,
      target,
      estimate: reach.recipients,
      lane,
      options,
      sendAfter,
      contentBytes,
      audienceBytes: jsonBytes(target) + jsonBytes(audience),
    };
    if (tracer && !dryRun && (command.traceparent || command.originId))
      notification.traceparent = traceCreation(tracer, startedAt, command, notification);
    const reachesNobody = eligible.recipients === 0 && !notification.sendAfter && !options.inbox;
    return { notification, page: planIfSmall(command, notification, reach), reach, warnings, reachesNobody };
  }

  function wake({ notification: { appId, lane, sendAfter }, page }: PreparedSend): void {
    if (page) wakeSenders(queues, page.chunks);
    else if (!sendAfter || sendAfter <= new Date()) queues.wakeDispatcher({ kind: 'plan', appId, lane });
  }

  /** Stores the send, and the answer for its idempotency key. Returns false if that key was already taken. */
  async function accept(send: PreparedSend, answer?: StoredAnswer, alongside?: Alongside): Promise<boolean> {
    const { notification, page } = send;
    const acceptance = { notification, page, answer };
    const stored = await (alongside || needsOwnCommit(notification)
      ? acceptAlone(acceptance, alongside)
      : acceptTogether(notification.appId, acceptance));
    if (stored) wake(send);
    return stored;
  }

  return { prepare, accept, acceptIn, wake };
}
