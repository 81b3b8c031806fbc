import { listSetting, originSetting, urlSetting } from '@pushmesh/runtime';
import { z } from 'zod';
import { GOOGLE_TOKEN_URL } from './fcm/access-token.ts';
import type { ProviderHosts } from './provider.ts';

export const providerSettings = z.object({
  PUSHMESH_APNS_URL: originSetting.default('https://api.push.apple.com'),
  PUSHMESH_APNS_SANDBOX_URL: originSetting.default('https://api.sandbox.push.apple.com'),
  PUSHMESH_FCM_URL: originSetting.default('https://fcm.googleapis.com'),
  PUSHMESH_GOOGLE_TOKEN_URL: urlSetting(/^https$/, GOOGLE_TOKEN_URL).default(GOOGLE_TOKEN_URL),
  PUSHMESH_WEBPUSH_ALLOW_ORIGINS: listSetting(originSetting).default([]),
});

export type ProviderSettings = z.output<typeof providerSettings> & { PUSHMESH_SIMULATOR_URL?: string };

/** Where an app's pushes may go. A sandbox app has nowhere to send without a simulator. */
export function providerHosts(settings: ProviderSettings, sandbox: boolean): ProviderHosts | undefined {
  if (!sandbox) {
    return {
      apnsUrl: settings.PUSHMESH_APNS_URL,
      apnsSandboxUrl: settings.PUSHMESH_APNS_SANDBOX_URL,
      fcmUrl: settings.PUSHMESH_FCM_URL,
      googleTokenUrl: settings.PUSHMESH_GOOGLE_TOKEN_URL,
      webPushOrigins: settings.PUSHMESH_WEBPUSH_ALLOW_ORIGINS,
    };
  }
  const simulator = settings.PUSHMESH_SIMULATOR_URL;
  if (!simulator) return undefined;
  return {
    apnsUrl: simulator,
    apnsSandboxUrl: simulator,
    fcmUrl: simulator,
    googleTokenUrl: `${simulator}/token`,
    webPushOrigins: [simulator],
    simulated: true,
  };
}
