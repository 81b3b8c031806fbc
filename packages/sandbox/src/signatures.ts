import { createHmac } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { attempt, headerOf, type Request } from './exchange.ts';

const TOLERANCE_SECONDS = 300;

const hmac = (secret: string, prefix: string, body: Buffer) =>
  createHmac('sha256', secret).update(prefix).update(body).digest('hex');

/** Checks `t=<unix>,v1=<HMAC of "t.body">`, and gives `t` if it holds. */
function signedTime(header: string | undefined, secret: string, body: Buffer): string | undefined {
  const [, time, signature] = /^t=(\d+),v1=([0-9a-f]{64})$/.exec(header ?? '') ?? [];
  const isFresh = Math.abs(Date.now() / 1000 - Number(time)) <= TOLERANCE_SECONDS;
  return isFresh && signature === hmac(secret, `${time}.`, body) ? time : undefined;
}

interface Format {
  name: 'pushmesh' | 'mosaqo' | 'standard';
  /** Holds the id by which a receiver knows a repeat. */
  idHeader: string;
  verifies(request: Request, secret: string): boolean;
}

export const formats: Format[] = [
  {
    name: 'pushmesh',
    idHeader: 'x-pm-entrega-id',
    verifies: (request, secret) =>
      headerOf(request, 'x-pm-assinatura') === `sha256=${hmac(secret, '', request.body)}` &&
      signedTime(headerOf(request, 'x-pm-signature'), secret, request.body) !== undefined,
  },
  {
    name: 'mosaqo',
    idHeader: 'x-mosaqo-delivery',
    verifies(request, secret) {
      const time = signedTime(headerOf(request, 'x-mosaqo-signature'), secret, request.body);
      const legacy = headerOf(request, 'x-mosaqo-signature-v0');
      return (
        time !== undefined &&
        time === headerOf(request, 'x-mosaqo-timestamp') &&
        (legacy === undefined || legacy === hmac(secret, '', request.body))
      );
    },
  },
  {
    name: 'standard',
    idHeader: 'webhook-id',
    verifies: ({ body, headers }, secret) =>
      attempt(() => new Webhook(secret).verify(body, headers as Record<string, string>)) !== undefined,
  },
];

export type FormatName = Format['name'];
