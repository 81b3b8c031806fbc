import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { receiptProof, type ProviderClient, type Send } from '@pushmesh/providers';
import type { Batch, OpenChunk, Sendable } from './batch.ts';
import { messagesOf } from './messages.ts';

/**
 * How many bulk sends start in one iteration of the event loop, which is about as many as can be written in
 * one. More would only wait in the client's queue, and survive long enough to burden the garbage collector.
 */
const SLICE = 100;

/**
 * Sends every delivery that has no result yet, and sets its `outcome` when the provider answers. Calls
 * `onStarted` once all have been started, and resolves once all are answered.
 */
export async function transmit(batch: Batch, client: ProviderClient, onStarted: () => void): Promise<void> {
  const { app, source } = batch;
  const { promise: answered, resolve } = Promise.withResolvers<void>();
  let outstanding = 1;
  let sent = 0;
  const countDown = () => --outstanding === 0 && resolve();

  function start(send: Send, chunk: OpenChunk, delivery: Sendable) {
    outstanding++;
    void send(delivery.member, receiptProof(app, chunk.notificationId, delivery.member.id)).then(
      (outcome) => {
        delivery.outcome = outcome;
        chunk.answeredAt = performance.now();
        countDown();
      },
    );
  }

  for await (const messages of messagesOf(batch)) {
    for (const [message, { chunk, deliveries }] of messages) {
      const send = client.prepare(message, source);
      for (const delivery of deliveries) {
        start(send, chunk, delivery);
        if (source.bulk && ++sent % SLICE === 0) await yieldToEventLoop();
      }
    }
  }
  onStarted();
  countDown();
  return answered;
}
