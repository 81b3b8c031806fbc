import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Verdict } from './judge.ts';
import { seeded } from './random.ts';
import { startRig } from './rig.ts';
import { Trial, type Fault } from './trial.ts';

/** More would measure the machine: a starved simulator answers too late, which makes repeats. */
const APPS_AT_ONCE = 3;

/** The faults in the seed's order. Those in one round run together. */
function roundsOf(seed: number, faults: Fault[]): Fault[][] {
  const random = seeded(seed, 'order');
  let sharing = 0;
  const roundOf = (fault: Fault) => (fault.ownAppOnly ? Math.floor(sharing++ / APPS_AT_ONCE) : fault.name);
  return [...Map.groupBy(faults, roundOf).values()]
    .map((round) => ({ round, place: random(0, 1e9) }))
    .sort((a, b) => a.place - b.place)
    .map(({ round }) => round);
}

/** Runs the faults on one new platform, and says whether every invariant held. If not, its log is kept. */
export async function runSeed(
  seed: number,
  faults: Fault[],
  report: (fault: Fault, verdict: Verdict) => void,
  interrupted: Promise<never>,
): Promise<boolean> {
  const folder = await mkdtemp(join(tmpdir(), 'pushmesh-faults-'));
  const cleanup = new AsyncDisposableStack();
  let held = true;
  try {
    const rig = await startRig(folder, cleanup);
    const runOne = async (fault: Fault) => {
      rig.log(`--- ${new Date().toISOString()} ${fault.name}`);
      const verdict = await Trial.run(rig, fault, seed).catch((error: Error) => {
        throw new Error(`${fault.name}: ${error.message}`);
      });
      held &&= verdict.broken.length === 0;
      report(fault, verdict);
    };
    for (const round of roundsOf(seed, faults))
      await Promise.race([interrupted, Promise.all(round.map(runOne))]);
  } catch (error) {
    held = false;
    console.error(`Seed ${seed} could not go on. ${(error as Error).message}`);
  }
  await cleanup.disposeAsync();
  await rm(held ? folder : join(folder, 'stores'), { recursive: true, force: true });
  if (!held) console.error(`The log of seed ${seed} is ${join(folder, 'services.log')}`);
  return held;
}
