import { lanes } from '@pushmesh/contracts';
import { providerSettings } from '@pushmesh/providers';
import { listSetting, serviceSettings } from '@pushmesh/runtime';
import { z } from 'zod';

export const dispatcherSettings = serviceSettings.extend({
  ...providerSettings.shape,
  PUSHMESH_LANES: listSetting(z.enum(lanes)).default([...lanes]),
});
export type DispatcherSettings = z.output<typeof dispatcherSettings>;
