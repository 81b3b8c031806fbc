import { randomUUIDv7 } from 'node:crypto';
import { lanes, sendNotification, type SendAnswer } from '@pushmesh/contracts';
import { largestChunk } from '@pushmesh/providers';
import { findStoredAnswers, hashIdempotencyKey, type App, type StoredAnswer } from '@pushmesh/store/apps';
import { groupMembers } from '@pushmesh/store/audiences';
import { CHUNK_DEVICES, splitIntoChunks } from '@pushmesh/store/chunks';
import { groupCommit } from '@pushmesh/store/db';
import { acceptNotifications, type Acceptance, type NewNotification } from '@pushmesh/store/notifications';
import { requireSimulator } from '../apps/sandbox.ts';
import type { Context } from '../context.ts';
import { nameOf } from '../http/caller.ts';
import { hashRequest, replay } from '../http/idempotency.ts';
import { requestIdOf } from '../http/respond.ts';
import type { Call, Router } from '../http/router.ts';
import { checkContent, readContent } from './content.ts';
import { readDryRun, readPriority, readTiming } from './options.ts';
import { createReachFinder, explainNobody, type Reach } from './reach.ts';
import { describeTarget, readAudience, readTargetKind } from './target.ts';
import { checkUnknownFields } from './unknown-fields.ts';

type SendCall = Call<typeof sendNotification>;

function readIdempotency({ app, body, request }: SendCall) {
  const key = request.get('Idempotency-Key') || body.idempotency_key || body.external_id;
  if (!key) return undefined;
  return {
    keyHash: hashIdempotencyKey(app.id, 'notifications', key),
    requestHash: hashRequest(request.body as object),
  };
}

async function readNotification({ db }: Context, { app, body, caller, request, response }: SendCall) {
  const warnings = checkUnknownFields(request.body as Record<string, unknown>);
  const kind = readTargetKind(body);
  const audience = await readAudience(db, app.id, kind, body);
  const content = await readContent(db, app, body);
  warnings.push(...checkContent(app, content, audience.deviceTypes));
  const notification: Omit<NewNotification, 'estimate'> = {
    id: randomUUIDv7(),
    appId: app.id,
    requestId: requestIdOf(response),
    name: body.name,
    externalId: body.external_id,
    sentBy: nameOf(caller),
    content,
    audience,
    target: describeTarget(kind, body),
    ...readPriority(request.get('X-Pm-Priority'), body, audience.kind !== 'rule'),
    ...readTiming(body, new Date()),
  };
  return { notification, warnings: warnings.length > 0 ? warnings : undefined };
}

/** A small send that is due now is cut into chunks here, which spares it the trip through the planner. */
function chunksIfSmall(app: App, notification: NewNotification, { members }: Reach) {
  const timed =
    notification.sendAfter || notification.throttlePerMinute || notification.localTimeSeconds !== null;
  if (!members || members.length > CHUNK_DEVICES || timed) return undefined;
  return splitIntoChunks(
    { ...notification, bulk: false, largestChunk: (provider) => largestChunk(app, provider) },
    groupMembers(members),
  );
}

export function addSendRoute(router: Router, context: Context): void {
  const { db, queues, log } = context;
  const findReach = createReachFinder(db);
  const findAnswer = groupCommit((keyHashes: string[]) => findStoredAnswers(db, keyHashes));
  const accept = groupCommit(async (acceptances: Acceptance[]) => {
    const stored = await acceptNotifications(db, acceptances);
    // One line for the whole commit, or logging would cost as much as storing.
    const notifications = acceptances
      .filter((_, index) => stored[index])
      .map(({ notification: { id, appId, requestId } }) => ({ id, appId, requestId }));
    log.info({ notifications }, 'accepted');
    return stored;
  });

  function wakeDispatcher({ notification: { appId, lane, sendAfter }, chunks }: Acceptance) {
    if (!chunks && !sendAfter) queues.wakeDispatcher({ kind: 'plan', appId, lane });
    for (const { provider, outcome } of chunks ?? []) {
      if (!outcome) queues.wakeDispatcher({ kind: 'send', appId, lane, provider, bulk: false });
    }
  }

  router(sendNotification, async (call) => {
    const { app, body, request, response } = call;
    const dryRun = readDryRun(request.get('X-Dry-Run'), body);
    // Before anything that depends on stored data: a repeat gets its answer even if its template is gone.
    const idempotency = dryRun ? undefined : readIdempotency(call);
    const first = idempotency && (await findAnswer(idempotency.keyHash));
    if (first) return replay<SendAnswer>(response, first, idempotency.requestHash);

    const { notification: draft, warnings } = await readNotification(context, call);
    const reach = await findReach(app.id, draft.audience, dryRun);
    const { recipients, errors } = reach;
    const headers = {
      'X-Pm-Lane': String(lanes.indexOf(draft.lane)),
      'X-Pm-Recipients-Exato': String(reach.exact),
    };
    response.set(headers);
    if (dryRun) return { id: '', recipients, dry_run: true, errors, warnings };
    if (recipients === 0 && !draft.sendAfter) {
      const explain = { ...explainNobody(reach), request_id: draft.requestId };
      return { id: '', recipients, errors: ['All included players are not subscribed'], explain, warnings };
    }

    if (app.sandbox) requireSimulator(context);
    const notification = { ...draft, estimate: recipients };
    const answer = { id: notification.id, recipients, external_id: body.external_id, errors, warnings };
    const acceptance = {
      notification,
      chunks: chunksIfSmall(app, notification, reach),
      answer: idempotency && { ...idempotency, appId: app.id, headers, body: JSON.stringify(answer) },
    };
    if (!(await accept(acceptance)) && idempotency) {
      const winner = (await findAnswer(idempotency.keyHash)) as StoredAnswer;
      return replay<SendAnswer>(response, winner, idempotency.requestHash);
    }
    wakeDispatcher(acceptance);
    return answer;
  });
}
