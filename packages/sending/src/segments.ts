import {
  builtInSegments,
  MAX_CONDITIONS,
  type Audience,
  type Rule,
  type SegmentRef,
} from '@pushmesh/contracts';
import type { Queryable } from '@pushmesh/store/db';
import {
  findSegmentsByName,
  readSegments,
  type PresentSegment,
  type PresentSegments,
  type SegmentHolder,
} from '@pushmesh/store/segments';
import { invalidField, Refusal } from './refusal.ts';

/** References to the segments of these names. A name that no segment has is refused when its rule is read. */
export async function referToSegments(
  db: Queryable,
  appId: string,
  names: string[] | undefined,
): Promise<SegmentRef[] | undefined> {
  if (!names) return undefined;
  const savedNames = names.filter((name) => !builtInSegments.has(name));
  const saved = savedNames.length > 0 ? await findSegmentsByName(db, appId, savedNames) : [];
  return [...new Set(names)].map((name) => ({
    name,
    id: saved.find((segment) => segment.name === name)?.id,
  }));
}

/** The rule that takes in whoever is in any of the segments. */
export const joinRules = (field: string, segments: PresentSegment[] = []): Rule =>
  segments.flatMap(({ name, rule }) => {
    if (rule) return rule;
    const hint = 'Use a saved segment, or a built-in one such as "Subscribed Users".';
    throw new Refusal('unknown_segment', `${field}: there is no segment "${name}"`, hint, field);
  });

const segmentFields = ['included_segments', 'excluded_segments'] as const;

/** The field whose segments hold too many filters together, if there is one. */
export const fieldOverLimit = (segments: PresentSegments) =>
  segmentFields.find(
    (field) => (segments[field] ?? []).flatMap(({ rule = [] }) => rule.flat()).length > MAX_CONDITIONS,
  );

/** The parts of an audience that its segments decide. */
export const rulesOf = ({
  included_segments: included,
  excluded_segments: excluded,
}: PresentSegments): { include?: Rule } & Pick<Audience, 'exclude'> => ({
  ...(included && { include: joinRules('included_segments', included) }),
  ...(excluded && { exclude: joinRules('excluded_segments', excluded) }),
});

/** The same for a holder that is about to be stored. The limit is asked only then, so it never stops stored work. */
export async function checkSegmentRules(db: Queryable, holder: SegmentHolder) {
  const segments = await readSegments(db, holder);
  const field = fieldOverLimit(segments);
  if (!field) return rulesOf(segments);
  throw invalidField(field, `${field}: these segments hold more than ${MAX_CONDITIONS} filters together`);
}
