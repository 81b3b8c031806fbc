import { lanes, sendNotification, type SendAnswer } from '@pushmesh/contracts';
import { checkTestStart, readLane, reviewTokenOf } from '@pushmesh/sending';
import type { Context } from '../context.ts';
import { nameOf } from '../http/caller.ts';
import { invalidField } from '../http/errors.ts';
import { requestIdOf } from '../http/respond.ts';
import type { Call, Router } from '../http/router.ts';
import { spanOf } from '../http/trace.ts';
import { explainNobody, leftOutOf, missesOf } from './answer.ts';
import { createIdempotentSending, idempotencyOf } from './idempotent-send.ts';
import { checkUnknownFields } from './unknown-fields.ts';

const KEY_SPACE = 'notifications';

type SendCall = Call<typeof sendNotification>;

function readDryRun({ body, request }: SendCall): boolean {
  const header = request.get('X-Dry-Run');
  const value = header?.toLowerCase() ?? 'false';
  if (!['true', '1', 'false', '0'].includes(value)) {
    throw invalidField('X-Dry-Run', `X-Dry-Run: "${header}" is neither true nor false`);
  }
  return value === 'true' || value === '1' || body.dry_run === true;
}

function readIdempotency({ app, body, request }: SendCall) {
  const key = request.get('Idempotency-Key') || body.idempotency_key || body.external_id;
  return idempotencyOf(app, KEY_SPACE, key, request.body as object);
}

export function addSendRoute(router: Router, context: Context): void {
  const sending = createIdempotentSending(context);

  async function handleSend(call: SendCall): Promise<SendAnswer> {
    const { app, body, caller, request, response, audit } = call;
    const dryRun = readDryRun(call);
    // Before anything that depends on stored data: a repeat gets its answer even if its template is gone.
    const idempotency = dryRun ? undefined : readIdempotency(call);
    const first = idempotency && (await sending.replayFirst<SendAnswer>(call, idempotency));
    if (first) return first;

    const ignored = checkUnknownFields(request.body as Record<string, unknown>);
    const requestId = requestIdOf(response);
    const defaultLane = readLane('X-Pm-Priority', request.get('X-Pm-Priority'), lanes);
    const send = await sending.prepare({
      app,
      fields: body,
      requestId,
      traceparent: spanOf(response)?.traceparent,
      sentBy: nameOf(caller),
      origin: caller.kind === 'operator' ? 'dashboard' : undefined,
      defaultLane,
      dryRun,
      admitContent: call.admitContent,
    });

    const { notification, reach } = send;
    // Not in `prepare`, since a schedule is saved at another time of day than it runs.
    if (body.test) await checkTestStart(context.db, app, notification, reach);
    const { recipients } = reach;
    const errors = missesOf(reach, body);
    const warnings = ignored.length + send.warnings.length > 0 ? [...ignored, ...send.warnings] : undefined;
    const headers = {
      'X-Pm-Lane': String(lanes.indexOf(notification.lane)),
      'X-Pm-Recipients-Exato': String(reach.exact),
    };
    response.set(headers);
    if (dryRun || send.reachesNobody) audit?.skip();
    if (dryRun) {
      const review = { left_out: leftOutOf(reach, body.topic), review_token: reviewTokenOf(notification) };
      return { id: '', recipients, dry_run: true, ...review, errors, warnings };
    }
    if (send.reachesNobody) {
      const explain = { ...explainNobody(reach, body.topic), request_id: requestId };
      return { id: '', recipients, errors: ['All included players are not subscribed'], explain, warnings };
    }

    const answer = { id: notification.id, recipients, external_id: body.external_id, errors, warnings };
    return sending.accept(call, send, idempotency, answer, headers);
  }

  router(sendNotification, handleSend, { keySpace: KEY_SPACE, checksOwnFields: true });
}
