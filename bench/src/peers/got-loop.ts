import { randomUUID } from 'node:crypto';
import { inParallel } from '../workload.ts';
import { serveLoop } from './peer.ts';
import { newEvent, sendWebhook, WEBHOOKS_IN_FLIGHT } from './send-webhook.ts';

await serveLoop(
  (count) => () => inParallel(count, WEBHOOKS_IN_FLIGHT, () => sendWebhook(randomUUID(), newEvent())),
);
