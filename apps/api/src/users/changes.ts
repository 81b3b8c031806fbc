import {
  subscriptionTypes,
  type BulkPlayer,
  type NewPushSubscription,
  type PushSubscriptionFields,
  type UserProperties,
  type UserView,
} from '@pushmesh/contracts';
import { changeDevices, rehearsed, type DeviceChange, type DeviceDraft } from '@pushmesh/store/devices';
import type { Context } from '../context.ts';
import { ApiError } from '../http/errors.ts';
import { bulkRegistration, update, type Saved, type Writer } from '../players/changes.ts';
import { announceDeviceChange } from '../players/writer.ts';

/** The `notification_types` that stands for `enabled: false`. */
const DISABLED = -31;

/** Either field is enough to opt out. A subscription that was read, enabled and written back still says -31. */
function permissionOf({ enabled, notification_types: types }: PushSubscriptionFields) {
  if (enabled === false) return (types ?? 1) > 0 ? DISABLED : types;
  return enabled && (types ?? DISABLED) === DISABLED ? 1 : types;
}

export const playerFieldsOf = (subscription: PushSubscriptionFields): BulkPlayer => ({
  ...subscription,
  identifier: subscription.token,
  device_type: subscription.type && subscriptionTypes[subscription.type],
  sdk_versao: subscription.sdk,
  notification_types: permissionOf(subscription),
});

const timeOf = (seconds: number | null | undefined) => (seconds ? new Date(seconds * 1000) : undefined);

const propertyFields = (properties: UserProperties): BulkPlayer => ({
  ...properties,
  created_at: timeOf(properties.first_active),
  last_active: timeOf(properties.last_active),
});

/** A device that has left the user since its id was read is left alone. */
export const setProperties = (
  writer: Writer,
  userId: string,
  id: string,
  properties: UserProperties,
): DeviceChange<Saved> => ({
  appId: writer.appId,
  id,
  decide: (found) =>
    found.byId?.externalUserId === userId
      ? bulkRegistration(writer, { ...propertyFields(properties), id }).decide(found)
      : { result: { id } },
});

/** Tags describe a user: a device that joins one takes theirs, and loses those of its last user. */
function joining({ identity, properties }: UserView, device: DeviceDraft | undefined) {
  const leaves = device?.externalUserId && device.externalUserId !== identity.external_id;
  const dropped = Object.keys(leaves ? device.tags : {}).map((key) => [key, null] as const);
  return {
    external_user_id: identity.external_id,
    tags: { ...Object.fromEntries(dropped), ...properties.tags },
    language: device?.language ?? properties.language,
    timezone_id: device?.timezoneId ?? properties.timezone_id,
    country: device?.country ?? properties.country,
  };
}

export function subscribe(
  writer: Writer,
  user: UserView,
  subscription: NewPushSubscription,
  properties: UserProperties = {},
): DeviceChange<Saved> {
  const row = { ...playerFieldsOf(subscription), ...propertyFields(properties) };
  return {
    ...bulkRegistration(writer, row),
    decide(found) {
      const inherited = joining(user, found.byToken ?? found.byId);
      return bulkRegistration(writer, {
        ...inherited,
        ...row,
        tags: { ...inherited.tags, ...row.tags },
      }).decide(found);
    },
  };
}

export const transfer = (writer: Writer, user: UserView, id: string): DeviceChange<Saved> => ({
  appId: writer.appId,
  id,
  decide: (found) => update(writer, id, joining(user, found.byId)).decide(found),
});

const BATCH_DEVICES = 1000;

/** Returns the devices' ids. Several changes are rehearsed first, so that one refusal stops them all. */
export async function saveAll(
  context: Context,
  writer: Writer,
  changes: DeviceChange<Saved>[],
): Promise<string[]> {
  async function run(all: DeviceChange<Saved>[]) {
    const ids: string[] = [];
    for (let start = 0; start < all.length; start += BATCH_DEVICES) {
      for (const saved of await changeDevices(context.db, all.slice(start, start + BATCH_DEVICES))) {
        if (saved instanceof ApiError) throw saved;
        ids.push(saved.id);
      }
    }
    return ids;
  }
  if (changes.length > 1) await run(changes.map(rehearsed));
  const ids = await run(changes);
  announceDeviceChange(context, writer.app);
  return ids;
}
