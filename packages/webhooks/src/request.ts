import type { RequestView, WebhookEvent } from '@pushmesh/contracts';
import { eventBody } from './bodies.ts';
import { signingSecrets, type SealedSecret } from './rotation.ts';
import { signedHeaders, type Signer } from './signing.ts';

const MAX_LOGGED_BYTES = 4096;

export interface Recipient extends Signer {
  url: string;
  batchSize: number;
}

/** An endpoint with the secrets that sign at `now`, opened. */
export const recipientOf = (
  endpoint: Omit<Recipient, 'secrets'> & { secrets: SealedSecret[] },
  vault: { open(sealed: string): string },
  now: number,
): Recipient => ({
  ...endpoint,
  secrets: signingSecrets(endpoint.format, endpoint.secrets, now).map(({ sealed }) => vault.open(sealed)),
});

export interface SignedRequest extends Pick<RequestView, 'url' | 'headers'> {
  body: Buffer;
}

/** An endpoint that takes batches gets a list even for one event. */
export function signedRequest(
  recipient: Recipient,
  id: string,
  events: WebhookEvent[],
  now: Date,
): SignedRequest {
  const bodies = events.map((event) => eventBody(recipient.format, event)).join(',');
  const body = Buffer.from(recipient.batchSize > 1 ? `[${bodies}]` : bodies);
  const { type } = events[0] as WebhookEvent;
  return { url: recipient.url, headers: signedHeaders(recipient, { id, type, body }, now), body };
}

/** The log outlives a login, and an erasure could no longer find what a device said under its last user. */
export const withoutUserIds = (text: string) =>
  text.replace(/("external_user_id": ?)"(?:[^"\\]|\\.?)*"?/g, '$1"(not logged)"');

export const requestView = ({ url, headers, body }: SignedRequest): RequestView => ({
  url,
  headers,
  body: withoutUserIds(body.toString('utf8', 0, MAX_LOGGED_BYTES)),
  truncated: body.length > MAX_LOGGED_BYTES,
});
