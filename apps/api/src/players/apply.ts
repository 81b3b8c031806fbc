import { randomUUIDv7 } from 'node:crypto';
import {
  MAX_TAG_CHARACTERS,
  MAX_TAGS,
  type DeviceBody,
  type PlayerFields,
  type TagChanges,
} from '@pushmesh/contracts';
import {
  deviceProblem,
  noProviderProblem,
  providerFor,
  type Problem,
  type ProviderHosts,
} from '@pushmesh/providers';
import { tokenKeyOf, type DeviceDraft } from '@pushmesh/store/devices';
import { ApiError, invalidField } from '../http/errors.ts';

export interface Circumstances {
  appId: string;
  now: Date;
  /** Undefined for a sandbox app while no simulator runs. */
  hosts: ProviderHosts | undefined;
}

const refusal = ({ field, problem }: Problem) => invalidField(field, problem);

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
  { identifier, device_type, transporte }: PlayerFields,
  tokenKey: string,
  { appId, now }: Circumstances,
) {
  if (!identifier)
    return invalidField('identifier', "identifier: is required; it is the device's push token");
  if (device_type === null || device_type === undefined)
    return invalidField('device_type', 'device_type: is required');
  const provider = transporte ?? providerFor(device_type, identifier);
  if (!provider) return refusal(noProviderProblem(device_type));
  return {
    id: randomUUIDv7(),
    appId,
    token: identifier,
    tokenKey,
    deviceType: device_type,
    source: 'api',
    provider,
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
    (before.provider === providerFor(before.deviceType, before.token) ||
      device.deviceType !== before.deviceType)
  ) {
    const provider = fields.transporte ?? providerFor(device.deviceType, device.token);
    if (!provider) return refusal(noProviderProblem(device.deviceType));
    device.provider = provider;
  }
  device.provider = fields.transporte ?? device.provider;
  if ((fields.notification_types ?? 0) > 0) {
    revive(device, now);
    device.optedInAt = now;
  }

  const problem = deviceProblem(device, before, circumstances.hosts);
  return problem ? refusal(problem) : device;
}
