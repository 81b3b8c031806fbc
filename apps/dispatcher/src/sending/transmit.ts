import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  composeMessage,
  fitMessage,
  personalize,
  receiptProof,
  type Envelope,
  type Provider,
  type Send,
} from '@pushmesh/providers';
import type { Member } from '@pushmesh/store';
import type { Batch, OpenChunk } from './batch.ts';

/** Rendering Liquid must not keep other sends' answers waiting for longer than this. */
const BUSY_MS = 5;

/** Returns how to send this chunk's push to a member, or undefined if its text cannot be made. */
function sendsFor(
  { app, source }: Batch,
  chunk: OpenChunk,
  provider: Provider,
): (member: Member) => Send | undefined {
  const { content, ttlSeconds } = chunk.notification;
  const envelope: Envelope = {
    notificationId: chunk.notificationId,
    oneSignalPayload: app.onesignalPayload,
    priority: source.lane === 'transactional' ? 'high' : 'normal',
    ttlSeconds: ttlSeconds && Math.min(ttlSeconds, Math.ceil(chunk.expiresInMs / 1000)),
  };
  if (chunk.personal) {
    const fillFor = personalize(content);
    return (member) => {
      try {
        const message = composeMessage(content, envelope, member.language, fillFor(member));
        // Without a body it would go out as a silent push.
        if (message.body?.trim() === '') return undefined;
        return provider.prepare(fitMessage(message, source.provider), source);
      } catch {
        return undefined;
      }
    };
  }
  const byLanguage = new Map<string | null, Send>();
  return ({ language }) => {
    let send = byLanguage.get(language);
    if (!send)
      byLanguage.set(
        language,
        (send = provider.prepare(composeMessage(content, envelope, language), source)),
      );
    return send;
  };
}

/** Sends every delivery that has no result yet. Each gets its outcome as it comes, and then all are done. */
export async function transmit(batch: Batch, provider: Provider): Promise<void> {
  const { promise: answered, resolve } = Promise.withResolvers<void>();
  let outstanding = 1;
  const countDown = () => --outstanding === 0 && resolve();

  let busySince = performance.now();
  for (const chunk of batch.chunks) {
    const sendFor = sendsFor(batch, chunk, provider);
    for (const delivery of chunk.deliveries) {
      const { member } = delivery;
      if (delivery.result || !member) continue;
      const send = sendFor(member);
      if (send) {
        outstanding++;
        void send({ ...member, proof: receiptProof(batch.app, chunk.notificationId, member.id) }).then(
          (outcome) => {
            delivery.outcome = outcome;
            countDown();
          },
        );
      } else {
        delivery.result = { status: 'errored', reason: 'template_error' };
      }
      if (chunk.personal && performance.now() - busySince > BUSY_MS) {
        await nextTurn();
        busySince = performance.now();
      }
    }
  }
  countDown();
  return answered;
}
