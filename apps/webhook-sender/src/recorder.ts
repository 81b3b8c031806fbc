import { setTimeout as delay } from 'node:timers/promises';
import { persist } from '@pushmesh/store/db';
import {
  disableEndpoint,
  enableEndpoint,
  recordAttempts,
  type AttemptRecord,
  type EndpointLease,
} from '@pushmesh/store/webhooks';
import type { Context } from './context.ts';
import type { Gate } from './gate.ts';

/** Outcomes gather for this long, since a statement costs as much as several requests. */
const GATHER_MS = 20;

/** Stores one endpoint's outcomes, and its breaker, behind the requests that go on meanwhile. */
export function createRecorder(
  { db, log, breakers }: Context,
  held: EndpointLease,
  run: {
    gate(): Gate;
    disabled: boolean;
    onRecorded(ids: string[], error?: unknown): void;
  },
) {
  const { endpointId } = held;
  const waiting: AttemptRecord[] = [];
  let running = false;
  let disabledVersion = run.disabled ? run.gate().version : undefined;

  // Outcomes must not wait for it. What it does not reach goes at its next retry.
  const inBackground = (rest: Promise<void>) =>
    void rest.catch((err: unknown) => log.warn({ err, endpointId }, 'backlog not made due'));

  async function saveBreaker() {
    const { version, breaker, probing } = run.gate();
    breakers.save(endpointId, version, breaker);
    if (probing === (disabledVersion === version)) return;
    await (probing ? disableEndpoint(db, held, version) : enableEndpoint(db, endpointId, inBackground));
    disabledVersion = probing ? version : undefined;
    log[probing ? 'warn' : 'info']({ endpointId }, probing ? 'breaker opened' : 'breaker closed');
  }

  async function drain() {
    while (waiting.length > 0) {
      await delay(GATHER_MS);
      const records = waiting.splice(0);
      const ids = records.map(({ id }) => id);
      await persist(log, () => recordAttempts(db, held, records))
        .then(() => persist(log, saveBreaker))
        .then(
          () => run.onRecorded(ids),
          (error: unknown) => run.onRecorded(ids, error),
        );
    }
    running = false;
  }

  return (record: AttemptRecord): void => {
    waiting.push(record);
    if (running) return;
    running = true;
    void drain();
  };
}
