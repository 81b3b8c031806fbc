import { setImmediate } from 'node:timers/promises';
import { traceIdOf } from '@pushmesh/runtime';
import type { AttemptRecord, DueDelivery, EndpointConfig } from '@pushmesh/store/webhooks';
import { receiverOf, requestView, retryInMs, signedRequest, type Attempt } from '@pushmesh/webhooks';
import { weightOf, type Slot } from './capacity.ts';
import type { Context } from './context.ts';
import type { Limiter } from './limiter.ts';
import { attempts, givenUp } from './metrics.ts';
import { traceAttempt } from './trace.ts';

/** The delivery's state after an attempt. A failed probe does not count as an attempt. */
export function outcomeOf(
  { format, maxAttempts }: EndpointConfig,
  delivery: DueDelivery,
  { view, retryAfterMs }: Attempt,
  waits: number[] | undefined,
): Pick<AttemptRecord, 'status' | 'attempts' | 'retryInMs'> {
  const used = delivery.attempts + (view.probe ? 0 : 1);
  if (view.outcome === 'delivered') return { status: 'delivered', attempts: used, retryInMs: null };
  const waitMs = view.probe ? 0 : retryInMs({ format, maxAttempts, waits }, used, retryAfterMs);
  return { status: waitMs === null ? 'given_up' : 'pending', attempts: used, retryInMs: waitMs };
}

/**
 * Returns a function that signs and posts one delivery, and reports its start and end to the limiter and the
 * slot.
 */
export function createAttempter(
  { client, vault, settings, log, tracer }: Context,
  endpointId: string,
  endpoint: EndpointConfig,
  limiter: Limiter,
  slot: Slot,
): (delivery: DueDelivery) => Promise<AttemptRecord> {
  const receiver = receiverOf(endpoint, vault, Date.now());
  const app = { id: endpoint.appId, sandbox: endpoint.sandbox };

  return async (delivery) => {
    const probe = limiter.breaker.state === 'half_open';
    const request = signedRequest(receiver, delivery.id, delivery.events, new Date());
    const trace = tracer && traceAttempt(tracer, { appId: app.id, endpointId }, delivery);
    if (trace) request.headers.traceparent = trace.traceparent;
    const weight = weightOf(request.body);
    limiter.started(weight, endpoint.maxPerSecond, performance.now());
    slot.addBytes(request.body.length);
    // Lets the drain ask for its next page first, so that Postgres reads it while these requests are made.
    await setImmediate();
    const attempt = await client.post(request, app);
    trace?.end?.(attempt.view);
    slot.addBytes(-request.body.length);
    if (probe) attempt.view.probe = true;
    limiter.finished(weight, attempt);

    const record: AttemptRecord = {
      id: delivery.id,
      version: endpoint.version,
      events: delivery.events.length,
      request: requestView(request),
      attempt: attempt.view,
      ...outcomeOf(endpoint, delivery, attempt, settings.PUSHMESH_WEBHOOK_RETRY_SECONDS),
    };
    const { outcome } = attempt.view;
    attempts.inc({ outcome });
    if (record.status === 'given_up') givenUp.inc({ reason: 'attempts' });
    for (const { type, requestId, traceparent } of delivery.events)
      if (type === 'notification.completed')
        log.info({ requestId, trace_id: traceIdOf(traceparent), endpointId, outcome }, 'completion reported');
    return record;
  };
}
