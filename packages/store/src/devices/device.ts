import { hash } from 'node:crypto';
import type { DeviceType, ProviderName } from '@pushmesh/contracts';
import type { ColumnType } from '../db/as-rows.ts';
import { Prisma, type Device as DeviceRow } from '../generated/client.ts';

export interface Device extends Omit<DeviceRow, 'seq' | 'tags' | 'provider' | 'deviceType' | 'source'> {
  seq: number;
  tags: Record<string, string>;
  provider: ProviderName;
  deviceType: DeviceType;
  source: 'api' | 'import' | 'both';
}

/** The columns that a change writes, with their types. The database keeps the others. */
export const writtenTypes = {
  id: 'uuid',
  appId: 'uuid',
  tokenKey: 'uuid',
  token: 'text',
  source: 'text',
  provider: 'text',
  deviceType: 'smallint',
  createdAt: 'timestamptz',
  lastActiveAt: 'timestamptz',
  registeredAt: 'timestamptz',
  sessionCount: 'integer',
  dataOnly: 'boolean',
  installationId: 'boolean',
  tags: 'jsonb',
  externalUserId: 'text',
  language: 'text',
  apnsEnvironment: 'text',
  webP256: 'text',
  webAuth: 'text',
  notificationTypes: 'integer',
  deadAt: 'timestamptz',
  deadReason: 'text',
  loggedOutAt: 'timestamptz',
  optedInAt: 'timestamptz',
  timezone: 'integer',
  timezoneId: 'text',
  country: 'text',
  model: 'text',
  os: 'text',
  manufacturer: 'text',
  appVersion: 'text',
  sdkVersion: 'text',
  sdkRevision: 'text',
  testType: 'integer',
} satisfies Partial<Record<keyof Device, ColumnType>>;

type Written = keyof typeof writtenTypes;
type Nullable = { [Field in Written]: null extends Device[Field] ? Field : never }[Written];

/** A device as it is to be stored. What may be null may also be left out. */
export type DeviceDraft = Pick<Device, Exclude<Written, Nullable>> & Partial<Pick<Device, Nullable>>;

const written = Object.keys(writtenTypes) as Written[];
const columnOf = (field: string) => field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const list = (each: (field: Written) => string) => Prisma.raw(written.map(each).join(', '));

export const deviceSql = {
  /** Selects a `Device`. */
  select: Prisma.sql`seq::float8, version, subscribed, updated_at AS "updatedAt", ${list((field) => `${columnOf(field)} AS "${field}"`)}`,
  columns: list(columnOf),
  draftValues: list((field) => `draft."${field}"`),
};

/** APNs tokens are hex, and SDKs differ on the letter case. */
export function tokenKeyOf(appId: string, token: string): string {
  const hex = hash('sha256', `${appId} ${isHex(token) ? token.toLowerCase() : token}`);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20, 32)}`;
}

const isHex = (token: string) => /^[\da-f]+$/i.test(token);
