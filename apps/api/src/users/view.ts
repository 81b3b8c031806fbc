import {
  subscriptionTypes,
  unixSeconds,
  type PushSubscriptionView,
  type UserView,
} from '@pushmesh/contracts';
import type { Queryable } from '@pushmesh/store/db';
import { findUserDevices, type Device } from '@pushmesh/store/devices';

const typeNames = new Map<number, PushSubscriptionView['type']>(
  Object.entries(subscriptionTypes).map(([name, type]) => [type, name as PushSubscriptionView['type']]),
);

export const subscriptionView = (device: Device): PushSubscriptionView => ({
  id: device.id,
  app_id: device.appId,
  // OneSignal's user model counts Edge as Chrome.
  type: typeNames.get(device.deviceType) ?? 'ChromePush',
  token: device.token,
  enabled: device.subscribed,
  notification_types: device.notificationTypes,
  session_count: device.sessionCount,
  sdk: device.sdkVersion,
  device_model: device.model,
  device_os: device.os,
  app_version: device.appVersion,
  test_type: device.testType,
});

const MAX_SHOWN = 100;

/** Where the user's devices disagree, the most recently active one is believed. */
export async function readUser(db: Queryable, appId: string, userId: string): Promise<UserView> {
  const devices = await findUserDevices(db, appId, userId, MAX_SHOWN);
  const latest = (field: 'language' | 'timezoneId' | 'country') =>
    devices.find((device) => device[field])?.[field] ?? undefined;
  return {
    identity: { external_id: userId },
    properties: {
      tags: Object.fromEntries(devices.toReversed().flatMap(({ tags }) => Object.entries(tags))),
      language: latest('language'),
      timezone_id: latest('timezoneId'),
      country: latest('country'),
      ...(devices[0] && {
        first_active: Math.min(...devices.map(({ createdAt }) => unixSeconds(createdAt))),
        last_active: unixSeconds(devices[0].lastActiveAt),
      }),
    },
    subscriptions: devices.map(subscriptionView),
  };
}
