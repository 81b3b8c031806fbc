import { randomUUIDv7 } from 'node:crypto';
import type { WebhookEvent } from '@pushmesh/contracts';
import type { DueDelivery, Regrouping } from '@pushmesh/store/webhooks';
import { bodyLengthOf } from '@pushmesh/webhooks';

/** A batch is cut short once its body is this long. */
const MAX_BATCH_CHARACTERS = 512 * 1024;

function inBatches(events: WebhookEvent[], batchSize: number): WebhookEvent[][] {
  const batches: WebhookEvent[][] = [];
  let characters = 0;
  for (const event of events) {
    const length = bodyLengthOf(event);
    const last = batches.at(-1);
    if (last && last.length < batchSize && (characters += length) <= MAX_BATCH_CHARACTERS) {
      last.push(event);
    } else {
      batches.push([event]);
      characters = length;
    }
  }
  return batches;
}

/**
 * Fits deliveries to the endpoint's batch size. What has been sent keeps its id and members, unless the size
 * has since been lowered: the receiver may be unable to take the batch at all.
 */
export function regroup(
  due: DueDelivery[],
  batchSize: number,
): { deliveries: DueDelivery[]; change?: Regrouping } {
  const batched = batchSize > 1;
  const { kept = [], loose = [] } = Object.groupBy(due, (delivery) =>
    (delivery.batched ? batched && delivery.events.length <= batchSize : !batched || delivery.tried)
      ? 'kept'
      : 'loose',
  );
  if (loose.length === 0) return { deliveries: kept };

  const events = loose.flatMap((delivery) => delivery.events).sort((a, b) => (a.id < b.id ? -1 : 1));
  const formed = inBatches(events, batchSize).map((members) => ({
    id: batched ? randomUUIDv7() : (members[0] as WebhookEvent).id,
    attempts: 0,
    tried: false,
    batched,
    events: members,
  }));
  const added = formed.map((delivery) => ({
    id: delivery.id,
    batch: batched ? delivery.events.map(({ id }) => id) : undefined,
    dataBytes: delivery.events.reduce((sum, { data }) => sum + (data?.length ?? 0), 0),
  }));
  return {
    deliveries: [...kept, ...formed],
    change: { removed: loose.map(({ id }) => id), added, events: events.length },
  };
}
