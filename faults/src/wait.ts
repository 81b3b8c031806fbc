import { setTimeout as sleep } from 'node:timers/promises';

export const PATIENCE_MS = 60_000;

/** Polls until `condition` holds, and says whether it came to that. An error means "not yet". */
export async function holdsInTime(condition: () => Promise<unknown>): Promise<boolean> {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(150))
    if (await condition().catch(() => false)) return true;
  return false;
}

/** For what a fault needs in order to bite. Without it, a pass would prove nothing. */
export async function until(what: string, condition: () => Promise<unknown>): Promise<void> {
  if (!(await holdsInTime(condition))) throw new Error(`Waited ${PATIENCE_MS / 1000} s for ${what}`);
}
