import { builtInSegments, listSegments, sendNotification, type SendAnswer } from '@pushmesh/contracts';
import { queryClient } from '../api/cache.ts';
import type { useCall } from '../api/hooks.ts';
import type { SendBody } from './draft.ts';

type Call = ReturnType<typeof useCall>;

export interface Review {
  body: SendBody;
  /** The dry run of `body`. */
  counted: SendAnswer;
  /** The filters that its saved segments had then, as text to compare. */
  segmentFilters: string;
}

export async function readSegmentFilters(call: Call, body: SendBody): Promise<string> {
  const names = [body.included_segments ?? [], body.excluded_segments ?? []].flat();
  if (names.every((name) => builtInSegments.has(name))) return '';
  const { segments } = await call(listSegments);
  return JSON.stringify(names.map((name) => segments.find((segment) => segment.name === name)?.filters));
}

export async function reviewOf(call: Call, body: SendBody): Promise<Review> {
  // Read before the count, so that an edit between the two is noticed.
  const segmentFilters = await readSegmentFilters(call, body);
  const counted = await call(sendNotification, { body: { ...body, dry_run: true } }).catch(
    (error: unknown) => {
      // A chosen segment may be gone, which the form and its count must show.
      void queryClient.invalidateQueries();
      throw error;
    },
  );
  return { body, counted, segmentFilters };
}
