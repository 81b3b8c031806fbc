import { optionsOf, type Audience } from '@pushmesh/contracts';
import { readTotalsOf } from '@pushmesh/store/apps';
import {
  countAudiencePage,
  findRarelyTagged,
  findShortLists,
  followedActivityOf,
  idListsOf,
  isEveryone,
  SAMPLE_DEVICES,
  sampleAudience,
  type DeviceFacts,
  type DeviceGroup,
  type IdList,
  type NamedAudience,
  type NamedDevice,
  type RuleAudience,
  type TimingWanted,
} from '@pushmesh/store/audiences';
import { CHUNK_DEVICES, type FrequencyCap } from '@pushmesh/store/chunks';
import { groupCommitPerApp, type Database } from '@pushmesh/store/db';
import type { Draw } from '@pushmesh/store/experiments';
import type { TopicRef } from '@pushmesh/store/topics';
import { eligibilityFor } from './eligibility.ts';
import { groupNamedDevices, lookUpAlone, lookUpTogether, onPlatformsOf, type NamedList } from './named.ts';

/**
 * How long a count may run before it falls back to an estimate: for a dry run or an estimate call, and for a
 * real send.
 */
const COUNT_MS = 10_000;
const ESTIMATE_MS = 1000;

/** Whom a send would reach now. A device that would have to wait is a recipient all the same. */
export interface Reach {
  recipients: number;
  exact: boolean;
  /** How many of the devices that were read would be skipped, by reason. */
  skipped: Map<string, number>;
  /** For a list of ids. */
  named?: {
    /** Its devices, whether they can be sent to or not. */
    groups: DeviceGroup[];
    /** The same one by one, each with the id that found it. */
    devices: NamedDevice[];
    /** The ids that lead to no subscribed device. */
    misses: IdList[];
  };
}

interface Query<Whom extends Audience> {
  appId: string;
  audience: Whom;
  /** Which timing facts to group a list's devices by. */
  timing?: TimingWanted;
  /** If set, devices that have reached the cap are left out. */
  cap?: FrequencyCap;
  /** If set, devices that have the topic off are left out. */
  topic?: TopicRef;
  /** If set, a list's devices are also grouped by their experiment group. */
  draw?: Draw;
}

/**
 * Counts devices by their verdict. Options that only delay a push are left out, since those devices still
 * count.
 */
function createCount({ topic }: Query<Audience>) {
  const now = new Date();
  const verdictOf = eligibilityFor({ now, sendAfter: now, options: optionsOf({ topic: topic?.key }) });
  const reach: Reach = { recipients: 0, exact: true, skipped: new Map() };
  function add(facts: DeviceFacts, devices: number) {
    const verdict = verdictOf(facts);
    if (verdict.action !== 'skip') reach.recipients += devices;
    else reach.skipped.set(verdict.reason, (reach.skipped.get(verdict.reason) ?? 0) + devices);
  }
  return { now, reach, add };
}

/**
 * Counts the recipients exactly. If that takes longer than `forMs`, or passes `enough`, it extrapolates from
 * the part that was read. The answer is 0 only if there is truly nobody.
 */
export async function countRecipients(
  db: Database,
  query: Query<RuleAudience>,
  { forMs = COUNT_MS, enough = Infinity } = {},
): Promise<Reach> {
  const { appId, audience, cap, topic } = query;
  const { now, reach, add } = createCount(query);
  if (isEveryone(audience) && !cap && !topic)
    return { ...reach, recipients: (await readTotalsOf(db, appId)).subscribed };
  const endsAt = performance.now() + forMs;
  for (let cursor = 0, read = 0; ;) {
    const page = await countAudiencePage(db, { appId, audience, cursor, now, cap, topic, byTimezone: false });
    // Unsubscribed devices in a segment are expected, so they are not reported as skipped.
    for (const group of page.groups) if (!group.unreachable) add(group, group.size);
    if (page.nextCursor === null) return reach;
    cursor = page.nextCursor;
    read += page.read;
    if (reach.recipients > enough || performance.now() > endsAt) {
      const devices = page.left ? read + page.left : (await readTotalsOf(db, appId)).devices;
      return {
        ...reach,
        recipients: Math.max(1, Math.round((reach.recipients * devices) / read)),
        exact: false,
      };
    }
  }
}

async function estimateRecipients(db: Database, query: Query<RuleAudience>): Promise<number> {
  const { devices, subscribed } = await readTotalsOf(db, query.appId);
  if (isEveryone(query.audience) && !query.topic) return subscribed;
  const needsSample =
    devices > 2 * SAMPLE_DEVICES &&
    !followedActivityOf(query.audience) &&
    !(await findShortLists(db, query.audience)) &&
    !(await findRarelyTagged(db, query.appId, query.audience));
  const share = needsSample ? await sampleAudience(db, query) : 0;
  if (share > 0) return Math.round(share * devices);
  return (await countRecipients(db, query, { forMs: ESTIMATE_MS, enough: 2 * SAMPLE_DEVICES })).recipients;
}

function missesAmong(lists: IdList[], devices: NamedDevice[]): IdList[] {
  return lists.flatMap(({ label, ids }) => {
    const subscribed = devices.filter((device) => device.label === label && !device.unreachable);
    const found = new Set(subscribed.map(({ foundBy }) => foundBy));
    return found.size < ids.length ? { label, ids: ids.filter((id) => !found.has(id)) } : [];
  });
}

/**
 * The lookup judged each device by its ordinary token. A Live Activity needs its own, and only the groups say
 * who has one.
 */
function withActivityFacts(devices: NamedDevice[], groups: DeviceGroup[], unread: NamedDevice[]) {
  const reachable = new Set(groups.flatMap(({ unreachable, seqs }) => (unreachable ? [] : seqs)));
  const reached = devices.filter(({ seq }) => reachable.has(seq));
  return [...reached.map((device) => ({ ...device, unreachable: null })), ...unread];
}

export function createReachFinder(db: Database) {
  const findTogether = groupCommitPerApp((lists: NamedList[]) => lookUpTogether(db, lists));

  async function reachOfList(query: Query<NamedAudience>, forMs: number): Promise<Reach> {
    const { audience, cap, topic, draw, timing = { byTimezone: false } } = query;
    const lists = idListsOf(audience);
    // A long list is looked up alone, or the small sends in its group commit would wait for it.
    const isShort = lists.reduce((sum, { ids }) => sum + ids.length, 0) <= CHUNK_DEVICES;
    const devices =
      (isShort ? await findTogether(query.appId, query) : undefined) ?? (await lookUpAlone(db, query));

    const { now, reach, add } = createCount(query);
    const endsAt = performance.now() + forMs;
    let groups: DeviceGroup[] = [];
    let rest = onPlatformsOf(audience, devices);
    do {
      const step = await groupNamedDevices(db, rest, { audience, now, ...timing, cap, topic, draw });
      groups = groups.concat(step.groups);
      rest = step.rest;
    } while (rest.length > 0 && performance.now() < endsAt);
    for (const group of groups) add(group, group.seqs.length);
    // Devices that were not read in time are judged by their subscription alone.
    for (const device of rest) add(device, 1);
    reach.exact = rest.length === 0;
    const found = audience.activity ? withActivityFacts(devices, groups, rest) : devices;
    reach.named = { groups, devices, misses: missesAmong(lists, found) };
    return reach;
  }

  return async (query: Query<Audience>, exact: boolean): Promise<Reach> => {
    const { audience } = query;
    if (audience.kind !== 'rule') return reachOfList({ ...query, audience }, exact ? COUNT_MS : ESTIMATE_MS);
    if (exact) return countRecipients(db, { ...query, audience });
    return { recipients: await estimateRecipients(db, { ...query, audience }), exact, skipped: new Map() };
  };
}
