import type { DeviceFacts } from '@pushmesh/store/audiences';
import { nextLocalTime } from './local-time.ts';

export type Verdict =
  { action: 'send' } | { action: 'skip'; reason: string } | { action: 'wait'; reason: string; until: Date };

/** What the rules know about a notification, at the moment when they are asked. */
export interface Occasion {
  now: Date;
  sendAfter: Date;
  localTimeSeconds: number | null;
}

type Rule = (device: DeviceFacts, occasion: Occasion) => Verdict | undefined;

const send: Verdict = { action: 'send' };
const skip = (reason: string): Verdict => ({ action: 'skip', reason });

const rules: Rule[] = [
  ({ mismatch }) => (mismatch ? skip(mismatch) : undefined),
  ({ unreachable }) => (unreachable ? skip(unreachable) : undefined),
  (device, { now, sendAfter, localTimeSeconds }) => {
    if (localTimeSeconds === null) return undefined;
    const until = nextLocalTime(sendAfter, localTimeSeconds, device);
    return until > now ? { action: 'wait', reason: 'local_time', until } : undefined;
  },
];

/** The first rule that objects decides. */
export function decide(device: DeviceFacts, occasion: Occasion): Verdict {
  for (const rule of rules) {
    const verdict = rule(device, occasion);
    if (verdict) return verdict;
  }
  return send;
}
