import { listSetting, serviceSettings, wholeNumberSetting } from '@pushmesh/runtime';
import { guardSettings } from '@pushmesh/webhooks';
import type { z } from 'zod';

export const senderSettings = serviceSettings.extend({
  ...guardSettings.shape,
  PUSHMESH_WEBHOOK_RETRY_SECONDS: listSetting(wholeNumberSetting).optional(),
});
export type SenderSettings = z.output<typeof senderSettings>;
