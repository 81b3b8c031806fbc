export const providerNames = ['apns', 'fcm', 'webpush'] as const;
export type ProviderName = (typeof providerNames)[number];

export const lanes = ['transactional', 'marketing'] as const;
export type Lane = (typeof lanes)[number];

/** OneSignal's `device_type` numbers, with the names that its statistics use. */
export const platformNames = {
  0: 'ios',
  1: 'android',
  5: 'chrome_web_push',
  7: 'safari_web_push',
  8: 'firefox_web_push',
  12: 'edge_web_push',
  17: 'safari_web_push',
} as const;
export type DeviceType = keyof typeof platformNames;

export const webDeviceTypes: readonly DeviceType[] = [5, 7, 8, 12, 17];
export const deviceTypes: readonly DeviceType[] = [0, 1, ...webDeviceTypes];
