import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import {
  composeMessage,
  fitMessage,
  personalize,
  receiptProof,
  renderSome,
  type Envelope,
  type ProviderClient,
  type Send,
} from '@pushmesh/providers';
import { isGoing, type Batch, type Going, type OpenChunk } from './batch.ts';

function envelopeOf(
  { app, source }: Batch,
  { notificationId, notification, expiresInMs }: OpenChunk,
): Envelope {
  return {
    notificationId,
    oneSignalPayload: app.onesignalPayload,
    priority: source.lane === 'transactional' ? 'high' : 'normal',
    ttlSeconds: notification.options.ttl && Math.min(notification.options.ttl, Math.ceil(expiresInMs / 1000)),
  };
}

/**
 * How many bulk sends start in one turn of the event loop, which is about as many as leave in one. More would
 * only wait in the provider's queue, and cost the garbage collector dearly for it.
 */
const SLICE = 100;

/** Sends every delivery that has no result yet, and says when all have left. Each gets its outcome as it comes. */
export async function transmit(batch: Batch, client: ProviderClient, onStarted: () => void): Promise<void> {
  const { app, source } = batch;
  const { promise: answered, resolve } = Promise.withResolvers<void>();
  let outstanding = 1;
  let sent = 0;
  const countDown = () => --outstanding === 0 && resolve();

  function start(send: Send, { notificationId }: OpenChunk, delivery: Going) {
    outstanding++;
    void send(delivery.member, receiptProof(app, notificationId, delivery.member.id)).then((outcome) => {
      delivery.outcome = outcome;
      countDown();
    });
  }

  async function sendAlike(chunk: OpenChunk, going: Going[]) {
    for (const [language, readers] of Map.groupBy(going, ({ member }) => member.language)) {
      const send = client.prepare(
        composeMessage(chunk.notification.content, envelopeOf(batch, chunk), language),
        source,
      );
      for (const delivery of readers) {
        start(send, chunk, delivery);
        if (source.bulk && ++sent % SLICE === 0) await yieldToEventLoop();
      }
    }
  }

  async function sendPersonal(chunk: OpenChunk, going: Going[]) {
    const { content } = chunk.notification;
    const [envelope, fillFor] = [envelopeOf(batch, chunk), personalize(content)];
    const render = ({ member }: Going) => composeMessage(content, envelope, member.language, fillFor(member));
    // Between slices, other sends' answers get through.
    for (let done = 0; done < going.length; await yieldToEventLoop()) {
      for (const message of renderSome(going, done, render)) {
        const delivery = going[done++] as Going;
        // Without a body it would go out as a silent push.
        if (message instanceof Error || message.body?.trim() === '') {
          delivery.result = { status: 'errored', reason: 'template_error' };
        } else {
          start(client.prepare(fitMessage(message, source.provider), source), chunk, delivery);
        }
      }
    }
  }

  for (const chunk of batch.chunks) {
    const going = chunk.deliveries.filter(isGoing);
    await (chunk.personal ? sendPersonal : sendAlike)(chunk, going);
  }
  onStarted();
  countDown();
  return answered;
}
