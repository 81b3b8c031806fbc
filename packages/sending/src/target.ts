import {
  deviceTypes,
  EXTERNAL_ID,
  toFilterEntries,
  webDeviceTypes,
  type AliasLists,
  type Audience,
  type DeviceType,
  type SegmentRefs,
  type SendFields,
  type Target,
} from '@pushmesh/contracts';
import type { Queryable } from '@pushmesh/store/db';
import { invalidField, Refusal } from './refusal.ts';
import { checkSegmentRules, referToSegments } from './segments.ts';

/** Those that a send's fields can ask for. */
type TargetKind = Exclude<Target['target'], 'live_activity'>;

const targetFields: { field: keyof SendFields; kind: TargetKind }[] = [
  { field: 'include_player_ids', kind: 'player_ids' },
  { field: 'include_subscription_ids', kind: 'player_ids' },
  { field: 'include_external_user_ids', kind: 'external_user_ids' },
  { field: 'include_aliases', kind: 'external_user_ids' },
  { field: 'included_segments', kind: 'segments' },
  { field: 'filters', kind: 'filters' },
];

const oneTargetHint =
  'Give one of include_player_ids, include_external_user_ids, include_aliases, included_segments or filters.';

/** An audience is never guessed: there must be exactly one kind of target. */
function readTargetKind(body: SendFields): TargetKind {
  const given = targetFields.filter(({ field }) => body[field] !== undefined);
  const [first] = given;
  if (!first) throw new Refusal('missing_target', 'The send has no target, or an empty one', oneTargetHint);
  const second = given.find(({ kind }) => kind !== first.kind);
  if (second) {
    const message = `${first.field} and ${second.field} cannot be combined`;
    throw new Refusal('ambiguous_target', message, oneTargetHint, second.field);
  }
  if (first.field === 'include_aliases' && Object.values(body.include_aliases ?? {}).flat().length === 0) {
    throw new Refusal('missing_target', 'include_aliases has no id', oneTargetHint, 'include_aliases');
  }
  return first.kind;
}

type PlatformFlag = Extract<keyof SendFields, `is${string}`>;

// The narrower flags come last, so that they override `isAnyWeb`.
const platformFlags: [PlatformFlag, readonly DeviceType[]][] = [
  ['isIos', [0]],
  ['isAndroid', [1]],
  ['isAnyWeb', webDeviceTypes],
  ['isChromeWeb', [5, 12]],
  ['isFirefox', [8]],
  ['isSafari', [7, 17]],
];

/** As at OneSignal: once a flag is true, the platforms without one are off. */
export function readPlatforms(body: Partial<Record<PlatformFlag, boolean | null>>): DeviceType[] | undefined {
  const set = platformFlags.filter(([flag]) => typeof body[flag] === 'boolean');
  if (set.length === 0) return undefined;
  const byDefault = !set.some(([flag]) => body[flag]);
  const wanted = deviceTypes.filter((type) => {
    const flag = set.findLast(([, types]) => types.includes(type))?.[0];
    return flag ? body[flag] : byDefault;
  });
  if (wanted.length === 0)
    throw invalidField('isIos', 'isIos, isAndroid and isAnyWeb leave no platform to send to');
  return wanted.length < deviceTypes.length ? wanted : undefined;
}

const union = (some: string[] = [], more: string[] = []) => [...new Set(some.concat(more))];

function aliasesOf({
  include_aliases: given = {},
  include_external_user_ids: externalIds,
}: SendFields): AliasLists {
  const lists = Object.fromEntries(Object.entries(given).map(([label, ids]) => [label, union(ids)]));
  if (externalIds) lists[EXTERNAL_ID] = union(externalIds, given[EXTERNAL_ID]);
  return lists;
}

/** The audience before its segments are read. */
function audienceOf(kind: TargetKind, body: SendFields): Audience {
  const narrowing = { onlyIf: body.only_if, deviceTypes: readPlatforms(body) };
  switch (kind) {
    case 'player_ids':
      return {
        kind: 'devices',
        ids: union(body.include_player_ids, body.include_subscription_ids),
        ...narrowing,
      };
    case 'external_user_ids':
      return { kind: 'users', aliases: aliasesOf(body), ...narrowing };
    case 'filters':
    case 'segments':
      return { kind: 'rule', include: body.filters ?? [], ...narrowing };
  }
}

/** Whom a send asks for, and the audience that this comes to now. */
export async function readTarget(
  db: Queryable,
  appId: string,
  body: SendFields,
  segments?: SegmentRefs,
): Promise<{ target: Target; audience: Audience }> {
  const kind = readTargetKind(body);
  const audience = audienceOf(kind, body);
  const target = {
    target: kind,
    included_segments:
      segments?.included_segments ?? (await referToSegments(db, appId, body.included_segments)),
    excluded_segments:
      segments?.excluded_segments ?? (await referToSegments(db, appId, body.excluded_segments)),
    filters: body.filters && toFilterEntries(body.filters),
    only_if: body.only_if && toFilterEntries(body.only_if),
    template_id: body.template_id,
    alias_labels: body.include_aliases && Object.keys(body.include_aliases),
  };
  if (!target.included_segments && !target.excluded_segments) return { target, audience };
  return { target, audience: { ...audience, ...(await checkSegmentRules(db, { appId, target })) } };
}
