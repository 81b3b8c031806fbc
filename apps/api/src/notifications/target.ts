import {
  builtInSegments,
  deviceTypes,
  toFilterEntries,
  webDeviceTypes,
  type Audience,
  type DeviceType,
  type Rule,
  type SendFields,
  type Target,
} from '@pushmesh/contracts';
import type { Queryable } from '@pushmesh/store/db';
import { findSegmentsByName } from '@pushmesh/store/segments';
import { ApiError, invalidField } from '../http/errors.ts';

const targetFields = {
  player_ids: ['include_player_ids', 'include_subscription_ids'],
  external_user_ids: ['include_external_user_ids', 'include_aliases'],
  segments: ['included_segments'],
  filters: ['filters'],
} as const;

const oneTargetHint =
  'Give one of include_player_ids, include_external_user_ids, included_segments or filters.';

/** An audience is never guessed: there must be exactly one kind of target. */
export function readTargetKind(body: SendFields): Target['target'] {
  const given = Object.entries(targetFields).flatMap(([kind, fields]) => {
    const field = fields.find((each) => body[each] !== undefined);
    return field ? { kind: kind as Target['target'], field } : [];
  });
  const [first, second] = given;
  if (!first)
    throw new ApiError(400, 'missing_target', 'The send has no target, or an empty one', oneTargetHint);
  if (second) {
    const message = `${first.field} and ${second.field} cannot be combined`;
    throw new ApiError(400, 'ambiguous_target', message, oneTargetHint, second.field);
  }
  if (body.excluded_segments && first.kind !== 'segments') {
    throw invalidField(
      'excluded_segments',
      `excluded_segments goes with included_segments, not with ${first.field}`,
    );
  }
  if (body.include_aliases?.external_id.length === 0) {
    throw new ApiError(
      400,
      'missing_target',
      'include_aliases.external_id is empty',
      oneTargetHint,
      'include_aliases',
    );
  }
  return first.kind;
}

// The narrower flags come last, so that they override `isAnyWeb`.
const platformFlags: [keyof SendFields, readonly DeviceType[]][] = [
  ['isIos', [0]],
  ['isAndroid', [1]],
  ['isAnyWeb', webDeviceTypes],
  ['isChromeWeb', [5, 12]],
  ['isFirefox', [8]],
  ['isSafari', [7, 17]],
];

/** As at OneSignal: once a flag is true, the platforms without one are off. */
function readPlatforms(body: SendFields): DeviceType[] | undefined {
  const set = platformFlags.filter(([flag]) => body[flag] !== undefined);
  const byDefault = !set.some(([flag]) => body[flag]);
  const wanted = deviceTypes.filter((type) => {
    const flag = set.findLast(([, types]) => types.includes(type))?.[0];
    return flag ? body[flag] : byDefault;
  });
  if (wanted.length === 0)
    throw invalidField('isIos', 'isIos, isAndroid and isAnyWeb leave no platform to send to');
  return wanted.length < deviceTypes.length ? wanted : undefined;
}

export const MAX_CONDITIONS = 2000;

export async function readSegments(
  db: Queryable,
  appId: string,
  field: string,
  names: string[] = [],
): Promise<Rule> {
  const savedNames = names.filter((name) => !builtInSegments.has(name));
  const saved = savedNames.length > 0 ? await findSegmentsByName(db, appId, savedNames) : [];
  const rule = [...new Set(names)].flatMap((name) => {
    const found = builtInSegments.get(name) ?? saved.find((segment) => segment.name === name)?.rule;
    if (found) return found;
    const hint = 'Use a saved segment, or a built-in one such as "Subscribed Users".';
    throw new ApiError(400, 'unknown_segment', `${field}: there is no segment "${name}"`, hint, field);
  });
  if (rule.flat().length > MAX_CONDITIONS) {
    throw invalidField(field, `${field}: these segments hold more than ${MAX_CONDITIONS} filters together`);
  }
  return rule;
}

const union = (...lists: (string[] | undefined)[]) => [...new Set(lists.flatMap((list) => list ?? []))];

export async function readAudience(
  db: Queryable,
  appId: string,
  kind: Target['target'],
  body: SendFields,
): Promise<Audience> {
  const platforms = { deviceTypes: readPlatforms(body) };
  switch (kind) {
    case 'player_ids':
      return {
        kind: 'devices',
        ids: union(body.include_player_ids, body.include_subscription_ids),
        ...platforms,
      };
    case 'external_user_ids':
      return {
        kind: 'users',
        ids: union(body.include_external_user_ids, body.include_aliases?.external_id),
        ...platforms,
      };
    case 'filters':
      return { kind: 'rule', include: body.filters ?? [], exclude: [], ...platforms };
    case 'segments':
      return {
        kind: 'rule',
        include: await readSegments(db, appId, 'included_segments', body.included_segments),
        exclude: await readSegments(db, appId, 'excluded_segments', body.excluded_segments),
        ...platforms,
      };
  }
}

export const describeTarget = (kind: Target['target'], body: SendFields): Target => ({
  target: kind,
  included_segments: body.included_segments,
  excluded_segments: body.excluded_segments,
  filters: body.filters && toFilterEntries(body.filters),
  template_id: body.template_id,
});
