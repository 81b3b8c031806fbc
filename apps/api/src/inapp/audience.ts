import type { InAppTarget } from '@pushmesh/contracts';
import type { RuleAudience } from '@pushmesh/store/audiences';
import type { Queryable } from '@pushmesh/store/db';
import type { InAppAudience } from '@pushmesh/store/inapp';
import { ApiError } from '../http/errors.ts';
import { readAudience, readTargetKind } from '../notifications/target.ts';

/** For a push this is everyone. Here it is only those whom a push can reach. */
const SUBSCRIBED = 'Subscribed Users';

const others = (names: string[] | null) => names?.filter((name) => name !== SUBSCRIBED);

export async function readInAppAudience(
  db: Queryable,
  appId: string,
  target: InAppTarget,
): Promise<InAppAudience> {
  const given = Object.fromEntries(Object.entries(target).filter(([, value]) => value !== null));
  if (!target.included_segments === !target.filters) {
    throw new ApiError(
      400,
      target.filters ? 'ambiguous_target' : 'missing_target',
      'A message needs either included_segments or filters',
      'Give one and set the other to null. For everyone, use included_segments: ["All"].',
    );
  }
  const audience = await readAudience(db, appId, readTargetKind(given), {
    ...given,
    included_segments: others(target.included_segments),
    excluded_segments: others(target.excluded_segments),
  });
  return {
    ...(audience as RuleAudience),
    includeSubscribed: target.included_segments?.includes(SUBSCRIBED) ?? false,
    excludeSubscribed: target.excluded_segments?.includes(SUBSCRIBED) ?? false,
  };
}
