import { hotQuery, type Database } from '../db/database.ts';
import { readAudiencePage, type RuleAudience } from '../audiences/index.ts';
import { columnOf } from '../db/columns.ts';
import { asArray } from '../db/values.ts';
import { Prisma } from '../generated/client.ts';
import type { Device } from './device.ts';

const BATCH_DEVICES = 1000;
const BATCH_TAG_BYTES = 4_000_000;

// prettier-ignore
const plainFields = [
  'id', 'token', 'provider', 'deviceType', 'installationId', 'dataOnly', 'apnsEnvironment', 'webAuth', 'webP256',
  'subscribed', 'notificationTypes', 'permitted', 'sendsReceipts', 'testType', 'deadReason',
  'userId', 'externalUserId', 'tags', 'preferences', 'usage', 'sessionCount',
  'language', 'country', 'timezone', 'timezoneId', 'manufacturer', 'model', 'os', 'appVersion', 'sdkVersion',
] as const;
const timeFields = ['createdAt', 'lastActiveAt', 'deadAt', 'loggedOutAt'] as const;

/**
 * Only what an export shows, with times as ISO 8601 text. Parsing columns and dates is the largest part of the
 * api's work on an export.
 */
export type ExportedDevice = Pick<Device, 'seq' | (typeof plainFields)[number]> &
  Record<'createdAt' | 'lastActiveAt', string> &
  Record<'deadAt' | 'loggedOutAt', string | null>;

const isoTextOf = (column: string) =>
  `to_char(${column} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

const exportedSql = Prisma.raw(
  [
    ...plainFields.map((field) => `${columnOf(field)} AS "${field}"`),
    ...timeFields.map((field) => `${isoTextOf(columnOf(field))} AS "${field}"`),
  ].join(', '),
);

/** The first of these devices. One device can hold megabytes of tags, so their size limits a batch too. */
const readBatch = (db: Database, seqs: number[]) => hotQuery<ExportedDevice[]>(db)`
  SELECT seq::float8, ${exportedSql}
  FROM (
    SELECT *,
      sum(octet_length(concat(tags, preferences, usage)))
        OVER (ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
    FROM devices
    WHERE seq = ANY (${asArray(seqs, 'bigint')})
  ) devices
  WHERE coalesce(bytes_before, 0) < ${BATCH_TAG_BYTES}
  ORDER BY devices.seq`;

/**
 * An audience's devices, subscribed or not, oldest first. No transaction is held between batches. A page with no
 * match gives an empty batch, so that the caller can stop a long search.
 */
export async function* walkDevices(
  db: Database,
  appId: string,
  audience: RuleAudience,
): AsyncGenerator<ExportedDevice[]> {
  const now = new Date();
  for (let cursor: number | null = 0; cursor !== null;) {
    const page = await readAudiencePage(db, { appId, audience, now, cursor, byTimezone: false });
    const seqs = page.groups.flatMap((group) => group.seqs).sort((a, b) => a - b);
    if (seqs.length === 0) yield [];
    for (let start = 0; start < seqs.length;) {
      const devices = await readBatch(db, seqs.slice(start, start + BATCH_DEVICES));
      const last = devices.at(-1);
      start = last ? seqs.indexOf(last.seq, start) + 1 : start + BATCH_DEVICES;
      yield devices;
    }
    cursor = page.nextCursor;
  }
}
