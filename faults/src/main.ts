import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { stopSignal } from '../../apps/cli/src/stop-signal.ts';
import { killInDecision } from './faults/experiments.ts';
import { journeyFaults } from './faults/journeys.ts';
import { neighbourFaults } from './faults/neighbours.ts';
import { outsideFaults } from './faults/outside.ts';
import { processFaults } from './faults/processes.ts';
import { scheduleFaults } from './faults/schedules.ts';
import { storeFaults } from './faults/stores.ts';
import type { Verdict } from './judge.ts';
import { combine, printHead, printVerdict } from './report.ts';
import { runSeed } from './seed.ts';
import type { Fault } from './trial.ts';

const faults = [
  ...processFaults,
  ...scheduleFaults,
  killInDecision,
  ...journeyFaults,
  ...storeFaults,
  ...outsideFaults,
  ...neighbourFaults,
];
const names = faults.map(({ name }) => name);
/** A fault of each family, and only one that waits for a lease. */
const QUICK = [
  'kill-dispatcher',
  'term-dispatcher',
  'redis-empty',
  'goaway',
  'stream-limits',
  'storm-429',
  'large-content',
];

const HELP = `Usage: npm run faults -- [options]

Breaks a platform under load, and checks what the simulated providers and receiver saw.

  --seed N      the first seed (default: 1)
  --seeds N     how many seeds to run (default: 1)
  --parallel N  how many of them run side by side, except for neighbours (default: one for each core)
  --only A,B    of these faults: ${names.join(', ')}
  --quick       the same as --only ${QUICK.join(',')}`;

function readOptions() {
  const { values } = parseArgs({
    options: {
      seed: { type: 'string', default: '1' },
      seeds: { type: 'string', default: '1' },
      parallel: { type: 'string', default: String(availableParallelism()) },
      only: { type: 'string' },
      quick: { type: 'boolean' },
      help: { type: 'boolean' },
    },
  });
  if (values.help) {
    console.log(HELP);
    process.exit(0);
  }
  function count(name: 'seed' | 'seeds' | 'parallel') {
    if (!/^[1-9]\d{0,5}$/.test(values[name])) throw new Error(`--${name} must be from 1 to 999999.`);
    return Number(values[name]);
  }
  const wanted = values.only?.split(',') ?? (values.quick ? QUICK : names);
  for (const name of wanted) if (!names.includes(name)) throw new Error(`There is no fault "${name}".`);
  return {
    seeds: Array.from({ length: count('seeds') }, (_, index) => count('seed') + index),
    parallel: count('parallel'),
    chosen: faults.filter(({ name }) => wanted.includes(name)),
  };
}

const { seeds, parallel, chosen } = await Promise.try(readOptions).catch((error: Error) => {
  console.error(`${error.message}\n\n${HELP}`);
  process.exit(2);
});
const totals = new Map<string, Verdict>();

const failed = new Set<number>();

let isInterrupted = false;
const interrupted = stopSignal().then((signal) => Promise.reject(new Error(`Stopped by ${signal}.`)));
interrupted.catch(() => (isInterrupted = true));

function report(seed: number, name: string, verdict: Verdict) {
  printVerdict(seed, name, verdict);
  const before = totals.get(name);
  totals.set(name, before ? combine(before, verdict) : verdict);
}

/** Runs these faults for every seed, with `atOnce` seeds side by side. */
async function runSeeds(some: Fault[], atOnce: number) {
  const waiting = some.length > 0 ? [...seeds] : [];
  async function runWaiting() {
    while (waiting.length > 0 && !isInterrupted) {
      const seed = waiting.shift()!;
      const held = await runSeed(seed, some, ({ name }, verdict) => report(seed, name, verdict), interrupted);
      if (!held) failed.add(seed);
    }
  }
  await Promise.all(Array.from({ length: atOnce }, runWaiting));
}

// A neighbour keeps two cores busy, and its checks allow only seconds. So it never runs beside another seed.
const isNeighbour = (fault: Fault) => neighbourFaults.includes(fault);
const others = chosen.filter((fault) => !isNeighbour(fault));
printHead();
await runSeeds(others, parallel);
await runSeeds(chosen.filter(isNeighbour), 1);

if (seeds.length > 1) {
  console.log();
  printHead();
  for (const name of names) if (totals.has(name)) printVerdict('all', name, totals.get(name)!);
}
if (isInterrupted) console.log('\nThe run was stopped before its end.');
else console.log(failed.size > 0 ? `\nFailed seeds: ${[...failed].join(', ')}.` : '\nEvery invariant held.');
process.exit(isInterrupted || failed.size > 0 ? 1 : 0);
