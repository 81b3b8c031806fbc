import { asRows } from '../db/as-rows.ts';
import { asArray } from '../db/database.ts';
import type { RunStatement } from '../db/hot-statements.ts';
import { deviceColumns, deviceSql, type Device, type DeviceDraft } from '../devices/device.ts';
import { Prisma } from '../generated/client.ts';
import { applyEdits, type DeviceEdit, type DeviceEntry } from './people.ts';

// Every write here fires the triggers on `devices`: they keep the app's totals, retire a token that is deleted or
// replaced, and raise `player.subscribed` and `player.unsubscribed`.

const { sql } = Prisma;

const seqsOf = (devices: { seq: number }[]) =>
  asArray(
    devices.map(({ seq }) => seq),
    'bigint',
  );

/**
 * Locks the stored devices among `entries`, and all devices of these users. Returns those of the latter that are
 * not among `entries`, or nothing if an entry is no longer as it was read.
 */
export async function lockDevices(run: RunStatement, entries: DeviceEntry[], userIds: string[]) {
  const read = entries.flatMap(({ stored }) => stored ?? []);
  if (read.length + userIds.length === 0) return [];
  // As a list of keys, so that the planner does not walk the whole primary key for the sake of the order.
  const locked = await run<{ seq: number; version: number }[]>(sql`
    SELECT seq::float8, version
    FROM devices
    WHERE seq = ANY (${seqsOf(read)} || ARRAY(SELECT seq FROM devices WHERE user_id = ANY (${asArray(userIds, 'uuid')})))
    ORDER BY devices.seq
    FOR NO KEY UPDATE`);
  const others = new Map(locked.map((row) => [row.seq, row]));
  for (const { seq, version } of read) {
    if (others.get(seq)?.version !== version) return undefined;
    others.delete(seq);
  }
  return [...others.values()];
}

/** A token that moves is given up before it is taken: deletions come first, and new devices last. */
export async function writeDevices(run: RunStatement, entries: DeviceEntry[]): Promise<void> {
  const deleted = entries.flatMap(({ stored, draft }) => (stored && !draft ? stored : []));
  const updated = entries.flatMap(({ stored, draft }) =>
    stored && draft ? { ...draft, seq: stored.seq } : [],
  );
  const created = entries.flatMap(({ stored, draft }) => (!stored && draft ? draft : []));
  if (deleted.length > 0) await run(sql`DELETE FROM devices WHERE seq = ANY (${seqsOf(deleted)})`);
  await releaseTokens(run, entries);
  await updateDevices(run, updated);
  await insertDevices(run, created);
}

/** Postgres checks uniqueness row by row, so one UPDATE cannot pass a token from one device to another. */
async function releaseTokens(run: RunStatement, entries: DeviceEntry[]): Promise<void> {
  const moves = entries.flatMap(({ stored, draft }) =>
    stored && draft && stored.tokenKey !== draft.tokenKey ? { stored, draft } : [],
  );
  const taken = new Set(moves.map(({ draft }) => draft.tokenKey));
  const givers = moves.flatMap(({ stored }) => (taken.has(stored.tokenKey) ? stored : []));
  if (givers.length === 0) return;
  await run(sql`UPDATE devices SET token_key = gen_random_uuid() WHERE seq = ANY (${seqsOf(givers)})`);
}

async function updateDevices(run: RunStatement, devices: (DeviceDraft & { seq: number })[]): Promise<void> {
  if (devices.length === 0) return;
  // The list of keys keeps the planner to the primary key, however many rows it expects of `draft`.
  const statement = sql`
    UPDATE devices
    SET (${deviceSql.columns}) = (${deviceSql.draftValues}), version = version + 1, updated_at = now()
    FROM (${asRows(devices, { seq: 'bigint', ...deviceColumns })}) draft
    WHERE devices.seq = ANY (${seqsOf(devices)}) AND devices.seq = draft.seq`;
  await run(statement, { prepared: false });
}

async function insertDevices(run: RunStatement, devices: DeviceDraft[]): Promise<void> {
  if (devices.length === 0) return;
  // In one order, or two writers that bring the same new tokens could deadlock.
  const sorted = devices.toSorted((a, b) => (a.tokenKey < b.tokenKey ? -1 : 1));
  await run(sql`INSERT INTO devices (${deviceSql.columns}) ${asRows(sorted, deviceColumns)}`, {
    prepared: false,
  });
}

/** A user may have any number of devices, so they are edited a page at a time. */
const PAGE_DEVICES = 500;

/** Applies their user's edits to these devices, which are locked. */
export async function editOtherDevices(
  run: RunStatement,
  others: { seq: number }[],
  editsByUser: Map<string, DeviceEdit[]>,
): Promise<void> {
  for (let start = 0; start < others.length; start += PAGE_DEVICES) {
    const page = others.slice(start, start + PAGE_DEVICES);
    const devices = await run<Device[]>(sql`
      SELECT ${deviceSql.select} FROM devices WHERE seq = ANY (${seqsOf(page)})`);
    const edited = devices.flatMap((device) => {
      // One that has left its user just before the lock was taken has no edits, or those of its new user.
      const draft = applyEdits(device, editsByUser.get(device.userId ?? '') ?? []);
      return draft ? { ...draft, seq: device.seq } : [];
    });
    await updateDevices(run, edited);
  }
}
