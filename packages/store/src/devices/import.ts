import type { Database } from '../db/database.ts';
import { changeDevices, type DeviceChange } from './change.ts';
import { insertDevices, readDevices } from './statements.ts';

const SAMPLE = 8;

/** Decides each change as if its device were new. One that shares an id or token with an earlier one is left out. */
function guess<Result>(changes: DeviceChange<Result>[]) {
  const named = new Set<string | undefined>();
  return changes.map((change) => {
    const { id, tokenKey } = change;
    const isFirst = tokenKey && !(id && named.has(id)) && !named.has(tokenKey);
    named.add(id).add(tokenKey);
    return isFirst ? change.decide({}) : undefined;
  });
}

/**
 * `changeDevices` with `findRetired`, for devices that are mostly new. Unless a sample says otherwise, they are
 * inserted without being looked for, and only those that turn out to be known go the long way.
 */
export async function importDevices<Result>(
  db: Database,
  changes: DeviceChange<Result>[],
): Promise<Result[]> {
  const sample = changes.filter(({ tokenKey }) => tokenKey).slice(0, SAMPLE);
  const guesses = (await readDevices(db, sample)).length === 0 ? guess(changes) : [];
  const drafts = guesses.map((guessed) => guessed?.save).filter((draft) => draft !== undefined);
  const known = await insertDevices(db, drafts, { skipRetired: true });

  const right = guesses.map((guessed) => (guessed?.save && !known.has(guessed.save) ? guessed : undefined));
  const others = await changeDevices(
    db,
    changes.filter((_, index) => !right[index]),
    { findRetired: true },
  );
  let next = 0;
  return changes.map((_, index) => (right[index] ? right[index].result : (others[next++] as Result)));
}
