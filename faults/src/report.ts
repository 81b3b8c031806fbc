import type { Verdict } from './judge.ts';

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;

const line = (seed: string, fault: string, cells: (string | number)[], end = '') =>
  console.log(
    `${seed.padEnd(6)}${fault.padEnd(22)}${cells.map((cell) => String(cell).padStart(10)).join('')}  ${end}`.trimEnd(),
  );

export function printHead(): void {
  const counts = ['accepted', 'lost', 'repeated'];
  line('', '', ['pushes', '', '', 'webhooks', '', '', '', 'slowest']);
  line('seed', 'fault', [...counts, ...counts, 'recovery', 'answer']);
}

export function printVerdict(seed: number | 'all', fault: string, verdict: Verdict): void {
  const { pushes, webhooks, recoveryMs, slowestAnswerMs, broken } = verdict;
  const counts = [pushes, webhooks].flatMap(({ accepted, lost, repeated }) => [accepted, lost, repeated]);
  const cells = [...counts, seconds(recoveryMs), seconds(slowestAnswerMs)];
  line(String(seed), fault, cells, broken.length > 0 ? 'BROKEN' : 'ok');
  if (seed !== 'all') for (const message of broken) console.log(`        ${message}`);
}

const add = (a: Verdict['pushes'], b: Verdict['pushes']) => ({
  accepted: a.accepted + b.accepted,
  lost: a.lost + b.lost,
  repeated: a.repeated + b.repeated,
});

/** Counts add up, and times are the worst. */
export const combine = (a: Verdict, b: Verdict): Verdict => ({
  pushes: add(a.pushes, b.pushes),
  webhooks: add(a.webhooks, b.webhooks),
  recoveryMs: Math.max(a.recoveryMs, b.recoveryMs),
  slowestAnswerMs: Math.max(a.slowestAnswerMs, b.slowestAnswerMs),
  broken: [...a.broken, ...b.broken],
});
