import type { Audience } from '@pushmesh/contracts';
import { readTotalsOf } from '@pushmesh/store/apps';
import {
  countAudiencePage,
  findNamedDevices,
  isNarrowed,
  SAMPLE_DEVICES,
  sampleAudience,
  type DeviceFacts,
  type DeviceGroup,
  type NamedAudience,
  type RuleAudience,
} from '@pushmesh/store/audiences';
import { CHUNK_DEVICES } from '@pushmesh/store/chunks';
import { groupCommit, type Database } from '@pushmesh/store/db';
import { decide } from './eligibility.ts';
import { groupNamedDevices } from './planner.ts';

/** Whom a send would reach now. */
export interface Reach {
  recipients: number;
  exact: boolean;
  /** For a list of ids. */
  named?: {
    /** Its devices, whether they can be sent to or not. */
    groups: DeviceGroup[];
    /** How many of them would be skipped, by reason. */
    skipped: Map<string, number>;
    /** The ids that lead to no subscribed device. */
    misses: string[];
  };
}

/** A device that has to wait is a recipient all the same, so the send's timing plays no part. */
function reasonToSkip(device: DeviceFacts, now: Date): string | undefined {
  const verdict = decide(device, { now, sendAfter: now, localTimeSeconds: null });
  return verdict.action === 'skip' ? verdict.reason : undefined;
}

const isEveryone = (audience: RuleAudience) =>
  audience.include.some((group) => group.length === 0) && !isNarrowed(audience) && !audience.deviceTypes;

/** The exact number of recipients. Once it is past `enough`, the counting may stop. */
export async function countRecipients(
  db: Database,
  appId: string,
  audience: RuleAudience,
  enough = Infinity,
): Promise<number> {
  if (isEveryone(audience)) return (await readTotalsOf(db, appId)).subscribed;
  const now = new Date();
  let count = 0;
  for (let cursor: number | null = 0; cursor !== null && count <= enough;) {
    const page = await countAudiencePage(db, { appId, audience, now, cursor, byTimezone: false });
    for (const group of page.groups) if (!reasonToSkip(group, now)) count += group.size;
    cursor = page.nextCursor;
  }
  return count;
}

/** It is 0 only if there is truly nobody. */
async function estimateRecipients(db: Database, appId: string, audience: RuleAudience): Promise<number> {
  const { devices, subscribed } = await readTotalsOf(db, appId);
  if (isEveryone(audience)) return subscribed;
  if (devices <= 2 * SAMPLE_DEVICES) return countRecipients(db, appId, audience);
  const share = await sampleAudience(db, appId, audience);
  return share > 0 ? Math.round(share * devices) : countRecipients(db, appId, audience, 1000);
}

export function createReachFinder(db: Database) {
  const find = (wanted: { appId: string; audience: NamedAudience }[]) => findNamedDevices(db, wanted);
  const findTogether = groupCommit(find);

  async function reachOfList(appId: string, audience: NamedAudience): Promise<Reach> {
    // A long list goes by itself, or every single send would wait for it.
    const wanted = { appId, audience };
    const [devices = []] =
      audience.ids.length > CHUNK_DEVICES ? await find([wanted]) : [await findTogether(wanted)];
    const now = new Date();
    const groups = await groupNamedDevices(db, audience, devices, now);

    let recipients = 0;
    const skipped = new Map<string, number>();
    for (const group of groups) {
      const reason = reasonToSkip(group, now);
      if (reason) skipped.set(reason, (skipped.get(reason) ?? 0) + group.seqs.length);
      else recipients += group.seqs.length;
    }
    const found = new Set(devices.filter((device) => !device.unreachable).map((device) => device.foundBy));
    const misses = audience.ids.filter((id) => !found.has(id));
    return { recipients, exact: true, named: { groups, skipped, misses } };
  }

  return async (appId: string, audience: Audience, exact: boolean): Promise<Reach> =>
    audience.kind === 'rule'
      ? { recipients: await (exact ? countRecipients : estimateRecipients)(db, appId, audience), exact }
      : reachOfList(appId, audience);
}
