import type { Database } from '../db/database.ts';
import { isUniqueViolation } from '../db/errors.ts';
import type { Device, DeviceDraft } from './device.ts';
import { insertDevices, readDevices, readRetired, updateDevices } from './statements.ts';

export interface FoundDevices {
  byId?: DeviceDraft;
  byToken?: DeviceDraft;
  /** The token once belonged to a device. Known only with `findRetired`. */
  retired?: boolean;
}

/**
 * One change to one device. `decide` is pure, as it runs again if someone else wrote first. What it saves
 * is a new device or one of those found. Saving `byId` with `byToken`'s token deletes `byToken`; if there
 * is no `byId`, `byToken` may be saved under the change's id.
 */
export interface DeviceChange<Result> {
  appId: string;
  id?: string;
  tokenKey?: string;
  decide(found: FoundDevices): { save?: DeviceDraft; result: Result };
}

/** A device within one round: as it was read, as it is to be, and the changes that stand or fall with it. */
interface Slot {
  stored?: Device;
  draft: DeviceDraft;
  changes: number[];
}

/** The change's result, with nothing saved. */
export const rehearsed = <Result>(change: DeviceChange<Result>): DeviceChange<Result> => ({
  ...change,
  decide: (found) => ({ result: change.decide(found).result }),
});

const MAX_FRUITLESS_ROUNDS = 50;

/** Applies the changes in order, each atomically, in a few statements however many there are. */
export async function changeDevices<Result>(
  db: Database,
  changes: DeviceChange<Result>[],
  { findRetired = false } = {},
): Promise<Result[]> {
  const results: Result[] = [];
  let pending = [...changes.keys()];
  for (let fruitless = 0; pending.length > 0;) {
    const left = await runRound(db, changes, pending, results, findRetired);
    if (left.length === pending.length && ++fruitless === MAX_FRUITLESS_ROUNDS)
      throw Object.assign(new Error('a device kept changing'), { code: 'EBUSY' });
    pending = left.sort((a, b) => a - b);
  }
  return results;
}

/** Returns the changes that lost a race. */
async function runRound<Result>(
  db: Database,
  changes: DeviceChange<Result>[],
  pending: number[],
  results: Result[],
  findRetired: boolean,
): Promise<number[]> {
  const asked = pending.map((index) => [index, changes[index] as DeviceChange<Result>] as const);
  const slots = new Map<string | undefined, Slot>();
  const enter = (slot: Slot) =>
    slots.set(slot.draft.appId + slot.draft.id, slot).set(slot.draft.tokenKey, slot);
  for (const stored of await readDevices(
    db,
    asked.map(([, change]) => change),
  )) {
    enter({ stored, draft: stored, changes: [] });
  }

  // After the devices, so that one deleted in between shows in at least one of the two.
  const unheld = findRetired
    ? asked.flatMap(([, { tokenKey }]) => (slots.has(tokenKey) ? [] : (tokenKey ?? [])))
    : [];
  const retired = await readRetired(db, unheld);

  const changed = new Set<Slot>();
  const displaced = new Map<Slot, Slot>();
  const deferred: number[] = [];
  // A token that moves is written by itself. Later changes to either side wait for the next round, as do
  // those that name an id just given up, and those behind a change that waits.
  const waiting = new Set<Slot | string | undefined>();
  for (const [index, change] of asked) {
    const byId = slots.get(change.id && change.appId + change.id);
    const byToken = slots.get(change.tokenKey);
    const sides = [byId, byToken, change.id, change.tokenKey];
    const holdSides = () => sides.forEach((side) => side && waiting.add(side));
    if (sides.some((side) => waiting.has(side))) {
      deferred.push(index);
      holdSides();
      continue;
    }
    const found = { byId: byId?.draft, byToken: byToken?.draft, retired: retired.has(change.tokenKey) };
    const { save, result } = change.decide(found);
    results[index] = result;
    const slot = save && save.id === byId?.draft.id ? byId : (byToken ?? byId);
    if (!save) {
      slot?.changes.push(index);
    } else if (!slot) {
      const created = { draft: save, changes: [index] };
      enter(created);
      changed.add(created);
    } else if (
      save.tokenKey !== slot.draft.tokenKey &&
      (changed.has(slot) || (byToken && changed.has(byToken)))
    ) {
      deferred.push(index);
      holdSides();
    } else {
      if (save.tokenKey === slot.draft.tokenKey) changed.add(slot);
      else {
        displaced.set(slot, byToken ?? slot);
        holdSides();
        waiting.add(slot.draft.tokenKey);
      }
      if (save.id !== slot.draft.id) {
        waiting.add(slot.draft.id);
        slots.delete(slot.draft.appId + slot.draft.id);
      }
      slot.draft = save;
      enter(slot);
      slot.changes.push(index);
    }
  }

  const { created = [], updated = [] } = Object.groupBy(changed, (slot) =>
    slot.stored ? 'updated' : 'created',
  );
  const taken = await insertDevices(
    db,
    created.map((slot) => slot.draft),
  );
  const written = new Set(await updateDevices(db, updated).catch(noneIfTaken));
  const lost = [
    ...created.filter((slot) => taken.has(slot.draft)),
    ...updated.filter((slot) => !written.has(slot.draft.tokenKey)),
  ];
  for (const [slot, holder] of displaced) if (!(await moveToken(db, slot, holder))) lost.push(slot);
  return [...deferred, ...lost.flatMap((slot) => slot.changes)];
}

/** Someone else gave a device's new id to another one first. */
function noneIfTaken(error: unknown): string[] {
  if (isUniqueViolation(error)) return [];
  throw error;
}

class LostRace extends Error {}

/** Gives `slot` its new token. A different `holder` is the same installation under an older id. */
async function moveToken(db: Database, slot: Slot, holder: Slot): Promise<boolean> {
  try {
    await db.$transaction(async (tx) => {
      if (holder !== slot) {
        await tx.device.deleteMany({
          where: { tokenKey: holder.draft.tokenKey, version: holder.stored?.version },
        });
      }
      if ((await updateDevices(tx, [slot])).length === 0) throw new LostRace();
    });
    return true;
  } catch (error) {
    if (error instanceof LostRace || isUniqueViolation(error)) return false;
    throw error;
  }
}
