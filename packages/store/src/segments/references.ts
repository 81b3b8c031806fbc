import { builtInSegments, type Rule, type SegmentRef, type SegmentRefs } from '@pushmesh/contracts';
import type { Queryable } from '../db/database.ts';
import type { Segment } from './segments.ts';

/** Anything that can refer to segments: a notification, an in-app message. */
export interface SegmentHolder {
  appId: string;
  target: SegmentRefs;
}

/** A segment as it is now. One that has been deleted has its old name and no rule. */
export type PresentSegment = SegmentRef & { rule: Rule | undefined };

export interface PresentSegments {
  included_segments?: PresentSegment[];
  excluded_segments?: PresentSegment[];
}

export const savedSegmentIds = ({ included_segments = [], excluded_segments = [] }: SegmentRefs) =>
  [...included_segments, ...excluded_segments].flatMap(({ id }) => id ?? []);

/** Reads the saved segments of all these holders at once. The function that it returns gives each one's. */
export async function loadSegments(db: Queryable, holders: SegmentHolder[]) {
  const ids = [...new Set(holders.flatMap(({ target }) => savedSegmentIds(target)))];
  const rows =
    ids.length > 0 ? ((await db.segment.findMany({ where: { id: { in: ids } } })) as Segment[]) : [];
  const byId = new Map(rows.map((row) => [row.id, row]));

  return ({ appId, target }: SegmentHolder): PresentSegments => {
    function present(ref: SegmentRef): PresentSegment {
      if (!ref.id) return { ...ref, rule: ref.copiedRule ?? builtInSegments.get(ref.name) };
      const saved = byId.get(ref.id);
      // Callers may choose ids, so that of a deleted segment can be another app's by now.
      return saved?.appId === appId
        ? { ...ref, name: saved.name, rule: saved.rule }
        : { ...ref, rule: undefined };
    }
    return {
      included_segments: target.included_segments?.map(present),
      excluded_segments: target.excluded_segments?.map(present),
    };
  };
}

export const readSegments = async (db: Queryable, holder: SegmentHolder) =>
  (await loadSegments(db, [holder]))(holder);

/** The holders, with their segments under the names that these have now. */
export async function withPresentNames<Holder extends SegmentHolder>(
  db: Queryable,
  holders: Holder[],
): Promise<Holder[]> {
  const segmentsOf = await loadSegments(db, holders);
  const asRefs = (segments?: PresentSegment[]) =>
    segments?.map(({ name, id, copiedRule }) => ({ name, id, copiedRule }));
  return holders.map((holder) => {
    const { included_segments: included, excluded_segments: excluded } = segmentsOf(holder);
    const refs = { included_segments: asRefs(included), excluded_segments: asRefs(excluded) };
    return { ...holder, target: { ...holder.target, ...refs } };
  });
}

export const segmentNames = (refs: SegmentRef[] | undefined) => refs?.map(({ name }) => name);
