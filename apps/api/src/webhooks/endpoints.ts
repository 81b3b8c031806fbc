import { randomUUIDv7 } from 'node:crypto';
import { isDeviceEventType, PING_TYPE, type WebhookEvent, type WebhookFormat } from '@pushmesh/contracts';
import type { App } from '@pushmesh/store/apps';
import { enableEndpoint, findEndpoint, type Endpoint } from '@pushmesh/store/webhooks';
import { createWebhookClient, newSecret, receiverOf, requestView, signedRequest } from '@pushmesh/webhooks';
import type { Context } from '../context.ts';
import { missingScope, type Caller } from '../http/caller.ts';
import { ApiError, notFound } from '../http/errors.ts';

export function found<Found>(endpoint: Found | null | undefined): Found {
  if (!endpoint) throw notFound('webhook');
  return endpoint;
}

/** Every operator may read devices; a key needs the scope. */
export const hasDeviceScope = (caller: Caller, eventTypes: readonly string[]) =>
  caller.kind !== 'key' || caller.scopes.includes('players:read') || !eventTypes.some(isDeviceEventType);

export function requireDeviceScope(caller: Caller, eventTypes: readonly string[]): void {
  if (!hasDeviceScope(caller, eventTypes)) throw missingScope('players:read');
}

export type Endpoints = ReturnType<typeof createEndpoints>;

/** What the confirmations destination and subscriptions have in common. */
export function createEndpoints({ db, vault, settings, queues }: Context) {
  const client = createWebhookClient(settings);

  return {
    find: async (app: App, id: string) => found(await findEndpoint(db, app.id, id)),

    /** Sending events again takes the same scope as subscribing to them. */
    async findForResending(app: App, caller: Caller, id: string) {
      const endpoint = found(await findEndpoint(db, app.id, id));
      requireDeviceScope(caller, endpoint.eventTypes);
      return endpoint;
    },

    async checkUrl(app: App, url: string): Promise<string> {
      const fault = await client.findFault(url, app.sandbox);
      if (!fault) return url.trim();
      const hint =
        'Use an https:// URL on a public host, or have the operator set PUSHMESH_WEBHOOK_ALLOW_CIDRS.';
      throw new ApiError(400, 'invalid_url', `url: ${fault}`, hint, 'url');
    },

    makeSecret(format: WebhookFormat) {
      const secret = newSecret(format);
      return { secret, stored: { sealed: vault.seal(secret) } };
    },

    /** A ping goes past the queue and the breaker, and changes neither. */
    async ping(app: App, endpoint: Endpoint) {
      const now = new Date();
      const event: WebhookEvent = { id: randomUUIDv7(), appId: app.id, type: PING_TYPE, occurredAt: now };
      const request = signedRequest(receiverOf(endpoint, vault, now.getTime()), event.id, [event], now);
      const { view } = await client.post(request, app.sandbox);
      return { ok: view.outcome === 'delivered', ...view, request: requestView(request) };
    },

    async enable({ id }: Endpoint): Promise<Endpoint> {
      const enabled = found(await enableEndpoint(db, id));
      queues.wakeEndpoint(id);
      return enabled;
    },
  };
}
