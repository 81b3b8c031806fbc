import { createHmac } from 'node:crypto';
import { MAX_INTEGER, type BulkPlayer, type DeviceBody, type PlayerFields } from '@pushmesh/contracts';
import type { App } from '@pushmesh/store/apps';
import { tokenKeyOf, type DeviceChange, type DeviceDraft } from '@pushmesh/store/devices';
import { sameSecret } from '../http/caller.ts';
import { ApiError, notFound } from '../http/errors.ts';
import { applyFields, bindUser, editable, revive, type Circumstances } from './apply.ts';

export type Saved = { id: string; warnings?: string[] } | ApiError;

export interface Writer extends Circumstances {
  app: App;
  /** It came with the app's key, not from a device. */
  trusted: boolean;
}

/** As at OneSignal, a launch after this long away is a new session. */
const SESSION_GAP_MS = 30_000;

const hashHint = 'Have your backend send the device hex HMAC-SHA256(identity_secret, user id).';
const unprovenUser =
  'external_user_id was not bound: identity verification is on, and external_user_id_auth_hash is missing or wrong';
const unproven = (message: string) =>
  new ApiError(403, 'identity_unverified', message, hashHint, 'external_user_id_auth_hash');

/** Anyone can read an app id out of an app, so a keyless caller has to prove that it speaks for a user. */
function speaksFor(
  { app, trusted }: Writer,
  fields: PlayerFields,
  userId: string | null | undefined,
): boolean {
  if (!userId || trusted || !app.identityVerification) return true;
  const expected = createHmac('sha256', app.identitySecret).update(userId).digest('hex');
  return sameSecret(expected, fields.external_user_id_auth_hash?.toLowerCase() ?? '');
}

/** Someone else may hold the device now, and the last user's pushes must not reach them. */
const isAnotherUser = (device: DeviceDraft | undefined, fields: PlayerFields) =>
  Boolean(device?.externalUserId) && device?.externalUserId !== fields.external_user_id;

/** A request that timed out on the device can still arrive, after the one that replaced it. */
function isOvertaken(device: DeviceDraft, fields: DeviceBody): boolean {
  const [installation, number] = fields.sdk_revision?.split('.') ?? [];
  const [lastInstallation, lastNumber] = device.sdkRevision?.split('.') ?? [];
  return installation === lastInstallation && Number(number) < Number(lastNumber);
}

function countSession(device: DeviceDraft, now: Date): void {
  device.sessionCount = Math.min(device.sessionCount + 1, MAX_INTEGER);
  device.lastActiveAt = now;
}

export function registration(writer: Writer, fields: DeviceBody): DeviceChange<Saved> {
  const { appId, now } = writer;
  const tokenKey = tokenKeyOf(appId, fields.identifier ?? '');
  return {
    appId,
    tokenKey,
    decide({ byToken }) {
      if (byToken && isOvertaken(byToken, fields)) return { result: { id: byToken.id } };
      const proven = speaksFor(writer, fields, fields.external_user_id);
      // Even with no user bound this counts as a logout, or a later import could bind the last one.
      const kept = byToken?.externalUserId === fields.external_user_id;
      const believed = proven ? fields : { ...fields, external_user_id: kept ? undefined : null };
      const device = applyFields(byToken, believed, writer, tokenKey);
      if (device instanceof ApiError) return { result: device };
      revive(device, now);
      if (now.getTime() - device.lastActiveAt.getTime() > SESSION_GAP_MS) countSession(device, now);
      device.lastActiveAt = now;
      return {
        save: device,
        result: { id: device.id, warnings: proven ? undefined : [`${unprovenUser}. ${hashHint}`] },
      };
    },
  };
}

export function update(
  writer: Writer,
  id: string,
  fields: DeviceBody,
  newSession = false,
): DeviceChange<Saved> {
  const { appId, now } = writer;
  const tokenKey = fields.identifier ? tokenKeyOf(appId, fields.identifier) : undefined;
  return {
    appId,
    id,
    tokenKey,
    decide({ byId, byToken }) {
      if (!byId) return { result: notFound('player') };
      if (isOvertaken(byId, fields)) return { result: { id } };
      if (!speaksFor(writer, fields, fields.external_user_id)) {
        const loggedOut = editable(byId);
        bindUser(loggedOut, null, now);
        return { save: isAnotherUser(byId, fields) ? loggedOut : undefined, result: unproven(unprovenUser) };
      }

      const device = applyFields(byId, fields, writer, tokenKey ?? byId.tokenKey);
      if (device instanceof ApiError) return { result: device };
      // The token may also be taken from another device, which is then deleted.
      const affected = device.tokenKey === byId.tokenKey ? [] : [device, byToken];
      if (!affected.every((each) => speaksFor(writer, fields, each?.externalUserId))) {
        return {
          result: unproven(
            "Changing the token of a user's device needs that user's external_user_id_auth_hash",
          ),
        };
      }
      // An opt-out goes with the token.
      if (byToken && (byToken.notificationTypes ?? 1) <= 0) {
        device.notificationTypes = fields.notification_types ?? byToken.notificationTypes;
      }
      if (newSession) countSession(device, now);
      else if (!writer.trusted) device.lastActiveAt = now;
      return { save: device, result: { id } };
    },
  };
}

/** A row of a bulk call: a registration by the backend, which is no sign that the device was used. */
export function bulkRegistration(writer: Writer, row: BulkPlayer): DeviceChange<Saved> {
  const tokenKey = row.identifier ? tokenKeyOf(writer.appId, row.identifier) : undefined;
  return {
    appId: writer.appId,
    id: row.id ?? undefined,
    tokenKey,
    decide({ byId, byToken }) {
      const before = byToken ?? byId;
      const device = applyFields(before, row, writer, tokenKey);
      if (device instanceof ApiError) return { result: device };
      if (!before && row.id) device.id = row.id;
      if (tokenKey) revive(device, writer.now);
      device.createdAt = row.created_at ?? device.createdAt;
      device.lastActiveAt = row.last_active ?? device.lastActiveAt;
      device.sessionCount = row.session_count ?? device.sessionCount;
      return { save: device, result: { id: device.id } };
    },
  };
}
