import { createHmac, randomBytes } from 'node:crypto';
import { unixSeconds, type WebhookFormat } from '@pushmesh/contracts';
import type { Channel } from './bodies.ts';

export interface Message {
  /** The same on every attempt. */
  id: string;
  type: string;
  body: string | Buffer;
}

export interface Signer {
  format: WebhookFormat;
  /** Oldest first. Only `standard` has room for more than the first. */
  secrets: string[];
  legacySignature?: boolean;
}

const STANDARD_PREFIX = 'whsec_';

export const newSecret = (format: WebhookFormat) =>
  format === 'standard'
    ? STANDARD_PREFIX + randomBytes(32).toString('base64')
    : `pm_whsec_${randomBytes(32).toString('hex')}`;

const hmac = (key: string, prefix: string, { body }: Message, encoding: BufferEncoding = 'utf8') =>
  createHmac('sha256', key, { encoding }).update(prefix).update(body);

const bodySignature = (secret: string, message: Message) => hmac(secret, '', message).digest('hex');

const timedSignature = (secret: string, time: number, message: Message) =>
  `t=${time},v1=${hmac(secret, `${time}.`, message).digest('hex')}`;

export const pushmeshHeaders = (message: Message, secret: string, now: Date, channel: Channel) => ({
  'content-type': 'application/json',
  'x-pm-evento': message.type,
  'x-pm-entrega-id': message.id,
  'x-pm-canal': channel,
  'x-pm-assinatura': `sha256=${bodySignature(secret, message)}`,
  'x-pm-signature': timedSignature(secret, unixSeconds(now), message),
});

export function signedHeaders(signer: Signer, message: Message, now: Date): Record<string, string> {
  const secret = signer.secrets[0] as string;
  const time = unixSeconds(now);
  switch (signer.format) {
    case 'pushmesh':
      return pushmeshHeaders(message, secret, now, 'webhook');
    case 'mosaqo':
      return {
        'content-type': 'application/json',
        'x-mosaqo-event': message.type,
        'x-mosaqo-delivery': message.id,
        'x-mosaqo-timestamp': String(time),
        'x-mosaqo-signature': timedSignature(secret, time, message),
        ...(signer.legacySignature && { 'x-mosaqo-signature-v0': bodySignature(secret, message) }),
      };
    case 'standard':
      return {
        'content-type': 'application/json',
        'webhook-id': message.id,
        'webhook-timestamp': String(time),
        'webhook-signature': signer.secrets
          .map((each) => each.slice(STANDARD_PREFIX.length))
          .map((key) => `v1,${hmac(key, `${message.id}.${time}.`, message, 'base64').digest('base64')}`)
          .join(' '),
      };
  }
}
