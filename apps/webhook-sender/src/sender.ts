import { randomUUID } from 'node:crypto';
import { createPumps, pause } from '@pushmesh/runtime';
import { findDueEndpoints, takeEndpoint } from '@pushmesh/store/webhooks';
import type { Context } from './context.ts';
import { Gate } from './gate.ts';
import { Turn } from './turn.ts';

/** Receipts wake an endpoint also while another replica holds it, or its breaker is open. Those share one look. */
const IDLE_PAUSE_MS = 50;

export function createSender(context: Context) {
  const { db, log, breakers, shares } = context;
  const turns = new Map<string, Turn>();

  async function takeTurn(endpointId: string, stopping: AbortSignal) {
    const held = { endpointId, lease: randomUUID() };
    const at = performance.now();
    const taken = await takeEndpoint(db, held);
    if (!taken) return pause(IDLE_PAUSE_MS, stopping);
    const gate = new Gate(taken.version, await breakers.load(endpointId, taken));
    const turn = new Turn(context, held, { ...taken, gate, at }, stopping);
    turns.set(endpointId, turn);
    await turn.run();
  }

  const pumps = createPumps<string>({
    keyOf: (endpointId) => endpointId,
    async pump(endpointId, stopping) {
      // The sweep comes back for it.
      if (!shares.hasPlace(breakers.reputation(endpointId))) return;
      shares.enter(endpointId, 'silent');
      await takeTurn(endpointId, stopping).finally(() => {
        turns.delete(endpointId);
        shares.leave(endpointId);
      });
    },
    onError: (err, endpointId) => log.warn({ err, endpointId }, 'work put off'),
  });

  return {
    wake(this: void, { endpointId }: { endpointId: string }): void {
      turns.get(endpointId)?.nudge();
      pumps.wake(endpointId);
    },

    /** Finds what no job announces: retries, probes, lapsed leases, lost jobs, and jobs that another replica got. */
    async sweep(this: void): Promise<void> {
      for (const { id, version, free } of await findDueEndpoints(db)) {
        turns.get(id)?.nudge(version);
        if (free) pumps.wake(id);
      }
    },

    /** Starts nothing more, and records what is in flight. */
    stop(): Promise<void> {
      const stopped = pumps.stop();
      for (const turn of turns.values()) turn.nudge();
      return stopped;
    },
  };
}
