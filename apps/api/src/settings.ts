import { providerSettings } from '@pushmesh/providers';
import { portSetting, secretSetting, serviceSettings, wholeNumberSetting } from '@pushmesh/runtime';
import { guardSettings } from '@pushmesh/webhooks';
import express from 'express';
import { z } from 'zod';

/** A number of hops, true, false, or a list of addresses and ranges, as Express takes them. */
const trustProxySetting = z
  .string()
  .transform((value) => (/^(\d+|true|false)$/.test(value) ? (JSON.parse(value) as number | boolean) : value))
  .refine((value) => {
    try {
      return Boolean(express().set('trust proxy', value));
    } catch {
      return false;
    }
  }, 'must be a number of hops, or a comma-separated list of addresses and ranges');

export const apiSettings = serviceSettings.extend({
  ...providerSettings.shape,
  ...guardSettings.shape,
  PORT: portSetting.default(3000),
  PUSHMESH_METRICS_PORT: portSetting.default(0),
  PUSHMESH_PLATFORM_KEY: secretSetting,
  PUSHMESH_DEVICE_RATE_PER_MINUTE: wholeNumberSetting.default(6000),
  PUSHMESH_KEY_RATE_PER_MINUTE: wholeNumberSetting.default(300_000),
  PUSHMESH_TRUST_PROXY: trustProxySetting.default(false),
});
export type ApiSettings = z.output<typeof apiSettings>;
