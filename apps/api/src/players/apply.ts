import { randomUUIDv7 } from 'node:crypto';
import {
  MAX_TAG_CHARACTERS,
  MAX_TAGS,
  webDeviceTypes,
  type DeviceBody,
  type DeviceType,
  type PlayerFields,
  type ProviderName,
  type TagChanges,
} from '@pushmesh/contracts';
import { webPushProblem, type ProviderHosts } from '@pushmesh/providers';
import { isHex, tokenKeyOf, type DeviceDraft } from '@pushmesh/store/devices';
import { ApiError, invalidField } from '../http/errors.ts';

export interface Circumstances {
  appId: string;
  now: Date;
  /** Undefined for a sandbox app while no simulator runs. */
  hosts: ProviderHosts | undefined;
}

function providerOf(deviceType: DeviceType, token: string): ProviderName {
  if (webDeviceTypes.includes(deviceType)) return 'webpush';
  return deviceType === 0 && isHex(token) ? 'apns' : 'fcm';
}

export function mergeTags(
  tags: Record<string, string>,
  changes: TagChanges,
): Record<string, string> | ApiError {
  const merged = new Map(Object.entries(tags));
  for (const [key, value] of Object.entries(changes)) {
    if (value === null || value === '') merged.delete(key);
    else merged.set(key, String(value));
  }
  let characters = 0;
  for (const [key, value] of merged) characters += key.length + value.length;
  if (merged.size > MAX_TAGS || characters > MAX_TAG_CHARACTERS) {
    return invalidField(
      'tags',
      `tags: a device holds at most ${MAX_TAGS}, with ${MAX_TAG_CHARACTERS} characters in all`,
    );
  }
  return Object.fromEntries(merged);
}

/** Fields that are only stored: "" clears one, and null keeps it. */
const plainFields = [
  ['language', 'language'],
  ['timezone', 'timezone'],
  ['timezone_id', 'timezoneId'],
  ['country', 'country'],
  ['device_model', 'model'],
  ['device_os', 'os'],
  ['fabricante', 'manufacturer'],
  ['game_version', 'appVersion'],
  ['app_version', 'appVersion'],
  ['sdk_versao', 'sdkVersion'],
  ['sdk_revision', 'sdkRevision'],
  ['test_type', 'testType'],
  ['notification_types', 'notificationTypes'],
  ['web_p256', 'webP256'],
  ['web_auth', 'webAuth'],
] as const satisfies [keyof DeviceBody, keyof DeviceDraft][];

function newDevice(
  { identifier, device_type }: PlayerFields,
  tokenKey: string,
  { appId, now }: Circumstances,
) {
  if (!identifier)
    return invalidField('identifier', "identifier: is required; it is the device's push token");
  if (device_type === null || device_type === undefined)
    return invalidField('device_type', 'device_type: is required');
  return {
    id: randomUUIDv7(),
    appId,
    token: identifier,
    tokenKey,
    deviceType: device_type,
    source: 'api',
    provider: providerOf(device_type, identifier),
    createdAt: now,
    lastActiveAt: now,
    registeredAt: now,
    sessionCount: 1,
    dataOnly: false,
    installationId: false,
    tags: {},
  } satisfies DeviceDraft;
}

/** A copy to change. From then on, an import leaves the device's fields alone. */
export const editable = (device: DeviceDraft): DeviceDraft => ({
  ...device,
  source: device.source === 'api' ? 'api' : 'both',
});

export function revive(device: DeviceDraft, now: Date): void {
  device.registeredAt = now;
  if (device.deadAt) device.deadAt = device.deadReason = null;
}

export function bindUser(device: DeviceDraft, userId: string | null, now: Date): void {
  if (!userId) device.loggedOutAt = now;
  device.externalUserId = userId || null;
}

/**
 * A copy of the device, or a new one, with the fields applied. The caller has already decided that
 * `external_user_id` and a new token may be believed.
 */
export function applyFields(
  before: DeviceDraft | undefined,
  fields: DeviceBody,
  circumstances: Circumstances,
  tokenKey = tokenKeyOf(circumstances.appId, fields.identifier ?? before?.token ?? ''),
): DeviceDraft | ApiError {
  const { now } = circumstances;
  const device: DeviceDraft | ApiError = before
    ? editable(before)
    : newDevice(fields, tokenKey, circumstances);
  if (device instanceof ApiError) return device;

  for (const [field, column] of plainFields) {
    const value = fields[field];
    if (value !== null && value !== undefined) (device[column] as unknown) = value === '' ? null : value;
  }
  if (fields.android_delivery) device.dataOnly = fields.android_delivery === 'data';
  if (fields.identifier_type) device.installationId = fields.identifier_type === 'fid';
  if (fields.external_user_id !== undefined) bindUser(device, fields.external_user_id, now);
  if (fields.tags) {
    const tags = mergeTags(device.tags, fields.tags);
    if (tags instanceof ApiError) return tags;
    device.tags = tags;
  }

  device.deviceType = fields.device_type ?? device.deviceType;
  if (fields.identifier && tokenKey !== device.tokenKey) {
    Object.assign(device, { token: fields.identifier, tokenKey, apnsEnvironment: null });
    revive(device, now);
  }
  // A provider that was named stays, and one that followed from the token follows the new one.
  if (
    before &&
    (before.provider === providerOf(before.deviceType, before.token) ||
      device.deviceType !== before.deviceType)
  ) {
    device.provider = providerOf(device.deviceType, device.token);
  }
  device.provider = fields.transporte ?? device.provider;
  if ((fields.notification_types ?? 0) > 0) {
    revive(device, now);
    device.optedInAt = now;
  }

  return subscriptionProblem(before, device, circumstances.hosts) ?? device;
}

function subscriptionProblem(before: DeviceDraft | undefined, device: DeviceDraft, hosts?: ProviderHosts) {
  const unchanged = (['provider', 'token', 'webP256', 'webAuth'] as const).every(
    (key) => device[key] === before?.[key],
  );
  if (device.provider !== 'webpush' || unchanged) return undefined;
  if (!hosts)
    return invalidField('identifier', 'A sandbox app takes no web subscriptions while no simulator is set');
  const found = webPushProblem(
    { endpoint: device.token, p256: device.webP256 ?? '', auth: device.webAuth ?? '' },
    hosts,
  );
  return found && invalidField(found.field, found.problem);
}
