import {
  liveActivityView,
  START_TTL_SECONDS,
  startLiveActivity,
  unixSeconds,
  UPDATE_TTL_SECONDS,
  updateLiveActivity,
  type Localized,
  type SendFields,
} from '@pushmesh/contracts';
import type { PreparedSend } from '@pushmesh/sending';
import type { Context } from '../context.ts';
import { nameOf } from '../http/caller.ts';
import { invalidField } from '../http/errors.ts';
import { requestIdOf } from '../http/respond.ts';
import type { Call, Router } from '../http/router.ts';
import { spanOf } from '../http/trace.ts';
import { missesOf } from '../notifications/answer.ts';
import { createIdempotentSending, idempotencyOf } from '../notifications/idempotent-send.ts';

const KEY_SPACE = 'live_activities';

type ActivityCall = Call<typeof startLiveActivity | typeof updateLiveActivity>;

const HALF_AN_ALERT = 'It has no alert, since iOS needs both headings and contents for one';

const hasText = (texts: Localized | undefined) => Object.keys(texts ?? {}).length > 0;

const warningsIfAny = (warnings: string[]) => (warnings.length > 0 ? warnings : undefined);

export function addActivitySendRoutes(router: Router, context: Context): void {
  const sending = createIdempotentSending(context);

  /** It is stored even if it reaches nobody, since it may make the activity's earlier pushes obsolete. */
  async function send<Answer>(
    call: ActivityCall,
    fields: SendFields,
    answerOf: (prepared: PreparedSend) => Answer,
  ): Promise<Answer> {
    const { app, params, body, caller, request, response } = call;
    const key = request.get('Idempotency-Key') || body.idempotency_key;
    const idempotency = idempotencyOf(app, KEY_SPACE, key, { params, body: request.body as object });
    const first = idempotency && (await sending.replayFirst<Answer>(call, idempotency));
    if (first) return first;

    if (Object.hasOwn(body.event_updates, 'pushmesh'))
      throw invalidField('event_updates', 'event_updates: the key "pushmesh" is reserved for the receipt');
    const prepared = await sending.prepare({
      app,
      // The priority is Apple's here, and chooses no lane.
      fields: { ...fields, priority: undefined, ios_relevance_score: undefined },
      activity: liveActivityView.parse({ ...body, ...params, timestamp: unixSeconds(new Date()) }),
      defaultLane: body.event === 'start' ? undefined : 'transactional',
      requestId: requestIdOf(response),
      traceparent: spanOf(response)?.traceparent,
      sentBy: nameOf(caller),
      admitContent: call.admitContent,
    });
    return sending.accept(call, prepared, idempotency, answerOf(prepared));
  }

  router(
    startLiveActivity,
    async (call) => {
      const { body } = call;
      const missing = (['headings', 'contents'] as const).find((field) => !hasText(body[field]));
      if (missing)
        throw invalidField(missing, `${missing}: is required, since iOS starts no activity without an alert`);
      return send(call, { ttl: START_TTL_SECONDS, ...body }, ({ notification, reach, warnings }) => ({
        notification_id: notification.id,
        recipients: reach.recipients,
        errors: missesOf(reach, body),
        warnings: warningsIfAny(warnings),
      }));
    },
    { keySpace: KEY_SPACE },
  );

  router(
    updateLiveActivity,
    async (call) => {
      const { headings, contents, ...body } = call.body;
      if (body.dismissal_date !== undefined && body.event !== 'end')
        throw invalidField('dismissal_date', 'dismissal_date: goes only with the event "end"');
      const alert = hasText(headings) && hasText(contents) ? { headings, contents } : undefined;
      const dropsAlert = !alert && (hasText(headings) || hasText(contents) || body.ios_sound);
      return send(
        call,
        { ttl: UPDATE_TTL_SECONDS, ...body, ...alert },
        ({ notification, reach, warnings }) => ({
          id: notification.id,
          recipients: reach.recipients,
          warnings: warningsIfAny(dropsAlert ? [HALF_AN_ALERT, ...warnings] : warnings),
        }),
      );
    },
    { keySpace: KEY_SPACE },
  );
}
