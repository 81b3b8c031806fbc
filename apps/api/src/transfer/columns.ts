import type { ImportColumn } from '@pushmesh/contracts';
import type { DeviceDraft, ExportedDevice } from '@pushmesh/store/devices';
import { withoutKept } from '@pushmesh/store/people';

type Cell = string | number | null | undefined;

interface Column {
  /** Where it is stored. */
  field?: keyof DeviceDraft & keyof ExportedDevice;
  /** Its cell in an export, unless that is the field as it is. */
  write?: (device: ExportedDevice) => Cell;
}

const empty = { write: () => null };

const flag = (value: boolean | null) => (value === null ? null : value ? 't' : 'f');

/** OneSignal's default columns come first and in its order, also those that nothing is kept for. */
export const columns = {
  id: { field: 'id' },
  identifier: { field: 'token' },
  session_count: { field: 'sessionCount' },
  language: { field: 'language' },
  timezone: { field: 'timezone' },
  game_version: { field: 'appVersion' },
  device_os: { field: 'os' },
  device_type: { field: 'deviceType' },
  device_model: { field: 'model' },
  ad_id: empty,
  tags: { field: 'tags', write: ({ tags }) => JSON.stringify(tags) },
  last_active: { field: 'lastActiveAt' },
  playtime: { write: ({ usage }) => usage?.seconds },
  amount_spent: { write: ({ usage }) => usage?.spent },
  created_at: { field: 'createdAt' },
  invalid_identifier: { write: ({ subscribed }) => flag(!subscribed) },
  badge_count: empty,
  external_user_id: { field: 'externalUserId' },
  country: { field: 'country' },
  web_auth: { field: 'webAuth' },
  web_p256: { field: 'webP256' },
  notification_types: { field: 'notificationTypes' },
  timezone_id: { field: 'timezoneId' },
  unsubscribed_at: empty,
  transporte: { field: 'provider' },
  identifier_type: {
    field: 'installationId',
    write: ({ installationId }) => (installationId ? 'fid' : 'token'),
  },
  android_delivery: { field: 'dataOnly', write: ({ dataOnly }) => (dataOnly ? 'data' : 'notification') },
  fabricante: { field: 'manufacturer' },
  sdk_versao: { field: 'sdkVersion' },
  test_type: { field: 'testType' },
  apns_environment: { field: 'apnsEnvironment' },
  dead_at: { field: 'deadAt' },
  dead_reason: { field: 'deadReason' },
  logged_out_at: { field: 'loggedOutAt' },
  permission: { field: 'permitted', write: ({ permitted }) => flag(permitted) },
  sends_receipts: { field: 'sendsReceipts', write: ({ sendsReceipts }) => flag(sendsReceipts) },
  preferences: {
    write({ preferences }) {
      // An import would give a former user's choices to the present one.
      const chosen = withoutKept(preferences);
      return chosen && JSON.stringify({ topics: chosen.topics, quiet_hours: chosen.quiet_hours });
    },
  },
  onesignal_id: { write: ({ userId }) => userId },
  purchases: { write: ({ usage }) => usage && JSON.stringify(usage.purchases) },
} satisfies Record<ImportColumn, Column> & Record<string, Column>;

const all: Column[] = Object.values(columns);

export const cellsOf = (device: ExportedDevice) =>
  all.map(({ field, write }) => (write ? write(device) : field && device[field]));

export const fieldsOf = (names: ImportColumn[]) =>
  names.flatMap((name) => (columns[name] as Column).field ?? []);
