import { largestChunk } from '@pushmesh/providers';
import type { App } from '@pushmesh/store/apps';
import {
  findMismatches,
  isNarrowed,
  type DeviceGroup,
  type NamedAudience,
  type NamedDevice,
} from '@pushmesh/store/audiences';
import { CHUNK_DEVICES, splitIntoChunks, type ChunkPlan, type PlannedGroup } from '@pushmesh/store/chunks';
import type { Queryable } from '@pushmesh/store/db';
import { decide } from './eligibility.ts';

export interface Plannable extends Omit<ChunkPlan, 'bulk' | 'largestChunk'> {
  /** Left out, it is due from the moment that it is stored. */
  sendAfter?: Date;
  localTimeSeconds: number | null;
}

/** Applies `excluded_segments` and `only_if` to the devices of a list of ids, and groups those that are alike. */
export async function groupNamedDevices(
  db: Queryable,
  audience: NamedAudience,
  devices: NamedDevice[],
  now: Date,
): Promise<DeviceGroup[]> {
  const mismatches = isNarrowed(audience)
    ? await findMismatches(
        db,
        audience,
        devices.map(({ seq }) => seq),
        now,
      )
    : undefined;
  const groups = Map.groupBy(
    devices,
    (each) =>
      `${each.provider} ${each.unreachable} ${mismatches?.get(each.seq)} ${each.timezone} ${each.timezoneId}`,
  );
  return [...groups.values()].map((alike) => {
    const first = alike[0] as NamedDevice;
    return { ...first, mismatch: mismatches?.get(first.seq), seqs: alike.map(({ seq }) => seq) };
  });
}

/** Cuts one page of an audience into chunks. `plannedBefore` is how many devices the earlier pages held. */
export function planPage(app: App, notification: Plannable, groups: DeviceGroup[], plannedBefore = 0) {
  // The rules are asked as of when the push was due, so that late planning lengthens no time to live.
  const start = notification.sendAfter ?? new Date();
  const occasion = { now: start, sendAfter: start, localTimeSeconds: notification.localTimeSeconds };
  let recipients = 0;
  const planned = groups.map((group): PlannedGroup => {
    const { provider, seqs } = group;
    const verdict = decide(group, occasion);
    if (verdict.action === 'skip') return { provider, seqs, leftOut: verdict.reason };
    recipients += seqs.length;
    return { provider, seqs, dueAt: verdict.action === 'wait' ? verdict.until : notification.sendAfter };
  });
  const bulk = plannedBefore + recipients > CHUNK_DEVICES || notification.throttlePerMinute !== null;
  const chunks = splitIntoChunks(
    { ...notification, bulk, largestChunk: (provider) => largestChunk(app, provider) },
    planned,
  );
  return { chunks, recipients, bulk };
}
