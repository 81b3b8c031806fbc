import type { getStats, Totals } from '@pushmesh/contracts';
import type { Answer } from '../api/call.ts';

export type Stats = Answer<typeof getStats>;
export type Point = Pick<Totals, 'successful' | 'received' | 'clicked'> & { start: number };

export const bucketMs = { hour: 3_600_000, day: 86_400_000 };

/** A point for every bucket of the window. The API leaves out those in which nothing happened. */
export function fillSeries({
  from,
  to,
  bucket,
  series,
}: Pick<Stats, 'from' | 'to' | 'bucket' | 'series'>): Point[] {
  const step = bucketMs[bucket];
  const byStart = new Map(series.map((totals) => [Date.parse(totals.start), totals]));
  const first = Math.floor(Date.parse(from) / step) * step;
  return Array.from({ length: Math.ceil((Date.parse(to) - first) / step) }, (_, index) => {
    const start = first + index * step;
    return { successful: 0, received: 0, clicked: 0, ...byStart.get(start), start };
  });
}

/** Whole, round values from 0 to at least `max`, in at most five steps. */
export function axisTicks(max: number): number[] {
  const rough = Math.max(1, max / 5);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10) * power;
  return Array.from({ length: Math.max(1, Math.ceil(max / step)) + 1 }, (_, index) => index * step);
}

/** A receipt can come in a later bucket than its push, so a bucket can have more receipts than pushes. */
export const unconfirmed = ({ successful, received }: Omit<Point, 'start' | 'clicked'>) =>
  Math.max(0, successful - received);
