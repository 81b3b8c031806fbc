import { isDeepStrictEqual } from 'node:util';
import type { DeviceChange, DeviceDraft, FoundDevices } from '@pushmesh/store/devices';
import { ApiError } from '../http/errors.ts';
import { mergeTags } from '../players/apply.ts';
import { isOptedOut, type Note, type Row } from './row.ts';

export type Imported = 'created' | 'updated' | 'unchanged' | Note;

export interface ImportOptions {
  /** Those that the file has a column for. The others keep their value. */
  fields: (keyof DeviceDraft)[];
  restoreDeleted: boolean;
}

const msOf = (time: Date | null | undefined) => time?.getTime() ?? 0;

/** The row of the latest activity describes a token. On a tie the one that is stored stays, but may be corrected. */
function outranks(row: Row, stored: DeviceDraft): boolean {
  if (row.activeAt && msOf(row.activeAt) !== msOf(stored.lastActiveAt))
    return row.activeAt > stored.lastActiveAt;
  return (row.id ?? stored.id) === stored.id && row.device.tokenKey === stored.tokenKey;
}

/** For a device that only imports have written. */
function replace(stored: DeviceDraft, row: Row, { fields }: ImportOptions): DeviceDraft {
  const fresh = row.device;
  // What a provider has said of a token stands for as long as the token does.
  const { deadAt, deadReason, apnsEnvironment } = fresh.tokenKey === stored.tokenKey ? stored : fresh;
  const device: DeviceDraft = {
    ...stored,
    ...Object.fromEntries(fields.map((field) => [field, fresh[field]])),
    id: row.id ?? stored.id,
    tokenKey: fresh.tokenKey,
    provider: fresh.provider,
    createdAt: row.createdAt ?? stored.createdAt,
    notificationTypes: isOptedOut(stored)
      ? stored.notificationTypes
      : (fresh.notificationTypes ?? stored.notificationTypes),
    deadAt,
    deadReason,
    apnsEnvironment: apnsEnvironment ?? fresh.apnsEnvironment,
    loggedOutAt: msOf(fresh.loggedOutAt) > msOf(stored.loggedOutAt) ? fresh.loggedOutAt : stored.loggedOutAt,
    lastActiveAt: row.activeAt ?? stored.lastActiveAt,
    registeredAt: msOf(row.activeAt) > msOf(stored.lastActiveAt) ? fresh.registeredAt : stored.registeredAt,
  };
  if (stored.externalUserId && !device.externalUserId) {
    device.loggedOutAt = new Date(Math.max(msOf(device.loggedOutAt), msOf(device.lastActiveAt)));
  } else if (device.externalUserId && stored.loggedOutAt && msOf(stored.loggedOutAt) >= msOf(row.activeAt)) {
    device.externalUserId = stored.externalUserId;
  }
  return device;
}

const details = [
  'language',
  'timezone',
  'timezoneId',
  'country',
  'model',
  'os',
  'manufacturer',
  'appVersion',
] as const;

/** For a device that registered here first. It happens once, or a rerun would bring back deleted tags. */
function fillBlanks(stored: DeviceDraft, { device: fresh }: Row): DeviceDraft {
  const externalUserId = stored.externalUserId ?? (stored.loggedOutAt ? null : fresh.externalUserId);
  // Tags describe a user, and must not pass to the next one.
  const someoneElse = fresh.externalUserId && fresh.externalUserId !== externalUserId;
  const tags = someoneElse ? stored.tags : mergeTags(fresh.tags, stored.tags);
  return {
    ...stored,
    ...Object.fromEntries(details.map((field) => [field, stored[field] ?? fresh[field]])),
    source: 'both',
    tags: tags instanceof ApiError ? stored.tags : tags,
    externalUserId,
    createdAt: fresh.createdAt < stored.createdAt ? fresh.createdAt : stored.createdAt,
    sessionCount: Math.max(stored.sessionCount, fresh.sessionCount),
  };
}

/** Every row can stop pushes, whatever its rank, unless the device has asked for them since. */
function unsubscribe(device: DeviceDraft, row: Row): DeviceDraft {
  const fresh = row.device;
  const optedInSince = msOf(device.optedInAt) > Math.max(msOf(row.activeAt), msOf(row.unsubscribedAt));
  const optsOut = isOptedOut(fresh) && !isOptedOut(device) && !optedInSince;
  const dies =
    !device.deadAt &&
    fresh.tokenKey === device.tokenKey &&
    fresh.deadAt &&
    fresh.deadAt >= device.registeredAt;
  return {
    ...device,
    ...(optsOut && { notificationTypes: fresh.notificationTypes }),
    ...(dies && { deadAt: fresh.deadAt, deadReason: fresh.deadReason }),
  };
}

function merge(stored: DeviceDraft, { byId }: FoundDevices, row: Row, options: ImportOptions): DeviceDraft {
  // An unsubscribed row is often an earlier installation's, and its user may not be today's.
  if (stored.source === 'api' && !isOptedOut(row.device)) return fillBlanks(stored, row);
  const idIsFree = (byId ?? stored) === stored;
  return stored.source === 'import' && idIsFree && outranks(row, stored)
    ? replace(stored, row, options)
    : stored;
}

const isSame = (a: DeviceDraft, b: DeviceDraft) =>
  (Object.keys(a) as (keyof DeviceDraft)[]).every(
    (field) => a[field] === b[field] || isDeepStrictEqual(a[field] ?? null, b[field] ?? null),
  );

function outcomeOf(stored: DeviceDraft, device: DeviceDraft, row: Row, changed: boolean): Imported {
  if ((row.id ?? stored.id) === stored.id) return changed ? 'updated' : 'unchanged';
  const reason =
    device.id === stored.id
      ? `its token belongs to player ${stored.id}, which is kept`
      : `it replaces player ${stored.id}, which had the same token and was active earlier`;
  return { outcome: 'duplicate', reason };
}

export function importChange(row: Row, options: ImportOptions): DeviceChange<Imported> {
  return {
    appId: row.device.appId,
    id: row.id ?? undefined,
    tokenKey: row.device.tokenKey,
    decide(found) {
      const stored = found.byToken ?? found.byId;
      if (stored) {
        const device = unsubscribe(merge(stored, found, row, options), row);
        const changed = !isSame(device, stored);
        return { save: changed ? device : undefined, result: outcomeOf(stored, device, row, changed) };
      }
      if (found.retired && !options.restoreDeleted)
        return { result: { outcome: 'skipped', reason: 'its token was deleted or replaced here' } };
      return { save: row.device, result: 'created' };
    },
  };
}
