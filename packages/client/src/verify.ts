import { createHmac, timingSafeEqual } from 'node:crypto';
import { types } from 'node:util';
import type { WebhookFormat } from './contracts.ts';
import type { EventPayload, PushmeshPayload } from './payloads.ts';

export interface VerifyOptions<Format extends WebhookFormat = WebhookFormat> {
  /** The subscription's format. It is never guessed from the request, which anyone can write. */
  format: Format;
  /** Exactly as it arrived, before any JSON parser. */
  body: Uint8Array | ArrayBuffer | string;
  headers: { get(name: string): string | null } | Record<string, string | string[] | undefined>;
  /** During a rotation, the old one and the new one. */
  secret: string | readonly string[];
  /** How far the signed time may be from `now`, either way. Default: 300. */
  toleranceSeconds?: number;
  now?: Date;
}

export interface VerifiedWebhook<Format extends WebhookFormat = WebhookFormat, Own extends string = never> {
  /** The same on every attempt. */
  id: string;
  /** When this attempt was signed. */
  signedAt: Date;
  /** One event, or those of a batch. */
  events: (Format extends 'pushmesh' ? PushmeshPayload<Own> : EventPayload)[];
}

type Reason = 'missing_header' | 'malformed_header' | 'wrong_signature' | 'outside_window';

/** The request is not a genuine, recent webhook: answer it with a 401. A mistake in the options is a TypeError. */
export class WebhookError extends Error {
  override readonly name = 'WebhookError';
  readonly code: Reason;

  constructor(code: Reason, message: string) {
    super(message);
    this.code = code;
  }
}

/** What the headers say. The signed text is `prefix` and then the body. */
interface Claim {
  id: string;
  timestamp: string;
  prefix: string;
  signatures: string[];
}

interface Scheme {
  encoding: 'hex' | 'base64';
  keyOf(secret: string): Uint8Array;
  read(header: (name: string) => string): Claim;
}

const valuesAfter = (label: string, parts: string[]) =>
  parts
    .map((part) => part.trim())
    .flatMap((part) => (part.startsWith(label) ? part.slice(label.length) : []));

/** `t=<unix>,v1=<hex>`, under the secret as it is written. */
const timestamped = (signatureHeader: string, idHeader: string): Scheme => ({
  encoding: 'hex',
  keyOf: (secret) => Buffer.from(secret),
  read(header) {
    const parts = header(signatureHeader).split(',');
    const timestamp = valuesAfter('t=', parts).join();
    return {
      id: header(idHeader),
      timestamp,
      prefix: `${timestamp}.`,
      signatures: valuesAfter('v1=', parts),
    };
  },
});

const schemes: Record<WebhookFormat, Scheme> = {
  // X-PM-Assinatura is not accepted in its place: it signs no time, so a copy would be good for ever.
  pushmesh: timestamped('x-pm-signature', 'x-pm-entrega-id'),
  mosaqo: timestamped('x-mosaqo-signature', 'x-mosaqo-delivery'),
  standard: {
    encoding: 'base64',
    keyOf: (secret) => Buffer.from(secret.replace(/^whsec_/, ''), 'base64'),
    read(header) {
      const [id, timestamp] = [header('webhook-id'), header('webhook-timestamp')];
      const signatures = valuesAfter('v1,', header('webhook-signature').split(' '));
      return { id, timestamp, prefix: `${id}.${timestamp}.`, signatures };
    },
  },
};

function readHeader(headers: VerifyOptions['headers'], name: string): string {
  const value =
    typeof headers.get === 'function'
      ? headers.get(name)
      : (Object.entries(headers).find(([given]) => given.toLowerCase() === name)?.[1] as string | string[]);
  if (!value) throw new WebhookError('missing_header', `The request has no ${name} header`);
  return String(value);
}

function bytesOf(body: unknown): Buffer {
  if (types.isArrayBuffer(body)) return Buffer.from(body);
  if (typeof body === 'string' || ArrayBuffer.isView(body)) return Buffer.from(body as string | Uint8Array);
  throw new TypeError('body must be the raw bytes: read it with express.raw(), not with express.json()');
}

/** Returns what a webhook holds, or throws a WebhookError. */
export function verifyWebhook<Format extends WebhookFormat, Own extends string = never>(
  options: VerifyOptions<Format>,
): VerifiedWebhook<Format, Own> {
  const { format, headers, toleranceSeconds = 300, now = new Date() } = options;
  if (!Object.hasOwn(schemes, format)) throw new TypeError('format must be standard, mosaqo or pushmesh');
  const scheme = schemes[format];
  const body = bytesOf(options.body);
  // With an empty key, as from a variable that is not set, anyone could sign.
  const keys = [options.secret ?? ''].flat().map((secret) => scheme.keyOf(secret ?? ''));
  if (keys.length === 0 || keys.some((key) => key.length === 0)) throw new TypeError('secret is empty');

  const { id, timestamp, prefix, signatures } = scheme.read((name) => readHeader(headers, name));
  if (!/^\d{1,12}$/.test(timestamp) || signatures.length === 0)
    throw new WebhookError('malformed_header', 'The headers do not hold one time and a v1 signature');

  const isSigned = keys.some((key) => {
    const expected = Buffer.from(
      createHmac('sha256', key).update(prefix).update(body).digest(scheme.encoding),
    );
    return signatures
      .map((signature) => Buffer.from(signature))
      .some((given) => given.length === expected.length && timingSafeEqual(given, expected));
  });
  if (!isSigned) throw new WebhookError('wrong_signature', 'The signature does not fit this body and secret');

  const signedAt = new Date(Number(timestamp) * 1000);
  // Written so that a tolerance which is not a number refuses.
  if (!(Math.abs(now.getTime() - signedAt.getTime()) <= toleranceSeconds * 1000)) {
    const message = `Signed at ${signedAt.toISOString()}, more than ${toleranceSeconds} s from this clock`;
    throw new WebhookError('outside_window', message);
  }

  const events = [JSON.parse(body.toString())].flat() as VerifiedWebhook<Format, Own>['events'];
  // This format does not sign its id header, but the body, which is signed, repeats it.
  if (format === 'mosaqo' && (events[0] as EventPayload).id !== id)
    throw new WebhookError('wrong_signature', 'x-mosaqo-delivery is not the id in the body');
  return { id, signedAt, events };
}
