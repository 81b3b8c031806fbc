import type { AttemptRecord, DueDelivery, Target } from '@pushmesh/store/webhooks';
import { requestView, retryInMs, type Attempt, type SignedRequest } from '@pushmesh/webhooks';

/** What an attempt makes of its delivery. A failed probe uses up nothing. */
export function recordOf(
  target: Target,
  delivery: DueDelivery,
  request: SignedRequest,
  { view, retryAfterMs }: Attempt,
  waits: number[] | undefined,
): AttemptRecord {
  const delivered = view.outcome === 'delivered';
  const attempts = delivery.attempts + (view.probe ? 0 : 1);
  const policy = { format: target.format, maxAttempts: target.maxAttempts, waits };
  const waitMs = delivered ? null : view.probe ? 0 : retryInMs(policy, attempts, retryAfterMs);
  return {
    id: delivery.id,
    version: target.version,
    events: delivery.events.length,
    status: delivered ? 'delivered' : waitMs === null ? 'given_up' : 'pending',
    attempts,
    retryInMs: waitMs,
    request: requestView(request),
    attempt: view,
  };
}
