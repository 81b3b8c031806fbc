import { ECDH } from 'node:crypto';
import type { Subscription } from '../descriptor.ts';
import type { Problem, ProviderHosts } from '../provider.ts';

export interface WebPushSettings {
  /** Origins that are trusted beside the public push services. */
  PUSHMESH_WEBPUSH_ALLOW_ORIGINS: string[];
}
export type WebPushHosts = WebPushSettings & ProviderHosts;

const PUBLIC_SERVICES =
  /^https:\/\/(fcm\.googleapis\.com|jmt17\.google\.com|updates\.push\.services\.mozilla\.com|([a-z\d-]+\.)+(notify\.windows\.com|push\.apple\.com))$/;

/** The endpoint, if the servers may connect to it. */
export function allowedEndpoint(endpoint: string, hosts: WebPushHosts): URL | undefined {
  const url = /^[!-~]{1,4096}$/.test(endpoint) ? URL.parse(endpoint) : null;
  if (url?.protocol !== 'https:' || url.username || url.password) return undefined;
  const { origin } = url;
  return hosts.PUSHMESH_WEBPUSH_ALLOW_ORIGINS.includes(origin) ||
    (!hosts.simulated && PUBLIC_SERVICES.test(origin))
    ? url
    : undefined;
}

function isPublicKey(key: Buffer): boolean {
  try {
    return key.length === 65 && key.equals(ECDH.convertKey(key, 'prime256v1') as Buffer);
  } catch {
    return false;
  }
}

/** Why no push could be sent to this browser subscription. */
export function webPushProblem(
  { token: endpoint, webP256, webAuth }: Subscription,
  hosts: WebPushHosts | undefined,
): Problem | undefined {
  if (!hosts) {
    return {
      problem: 'A sandbox app takes no web subscriptions while no simulator is set',
      field: 'identifier',
    };
  }
  if (!allowedEndpoint(endpoint, hosts)) {
    const problem = hosts.simulated
      ? "identifier must be an endpoint of the simulator: a sandbox app does not reach browsers' push services"
      : "identifier must be an https endpoint of a browser's push service, or at an origin in PUSHMESH_WEBPUSH_ALLOW_ORIGINS";
    return { problem, field: 'identifier' };
  }
  if (!isPublicKey(Buffer.from(webP256 ?? '', 'base64url'))) {
    return {
      problem: "web_p256 must be the subscription's p256dh key: a P-256 point in base64url",
      field: 'web_p256',
    };
  }
  if (Buffer.from(webAuth ?? '', 'base64url').length !== 16) {
    return {
      problem: "web_auth must be the subscription's auth secret: 16 bytes in base64url",
      field: 'web_auth',
    };
  }
  return undefined;
}
