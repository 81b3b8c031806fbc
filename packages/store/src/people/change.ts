import type { Database } from '../db/database.ts';
import { loadPeople, type Needs } from './load.ts';
import type { People } from './people.ts';
import { writePeople } from './write.ts';

/**
 * One change to some users and devices, which is stored whole or not at all. `decide` does no I/O, since it runs
 * again if somebody else wrote first. It refuses by throwing.
 */
export interface Change<Result> {
  needs: Needs;
  decide(people: People): Result;
}

/** After this many lost races a batch is halved, so that one busy row cannot hold up the rest. */
const TRIES_TOGETHER = 2;
const TRIES_ALONE = 50;

/**
 * Applies the changes in order, in a few statements however many there are. Each gets its result, or the error
 * that it threw. With `dryRun`, nothing is stored.
 */
export async function changePeople<Result>(
  db: Database,
  changes: Change<Result>[],
  { dryRun = false } = {},
): Promise<(Result | Error)[]> {
  const needs = changes.map((change) => change.needs);
  for (let tries = changes.length > 1 ? TRIES_TOGETHER : TRIES_ALONE; tries > 0; tries--) {
    const people = await loadPeople(db, needs);
    const results = changes.map((change) => decide(people, change));
    if (dryRun || (await writePeople(db, people))) return results;
  }
  // Not thrown, or the rest of its batch would fail too. The code makes it a transient fault, to be repeated.
  if (changes.length === 1)
    return [Object.assign(new Error('a user or device kept changing'), { code: 'EBUSY' })];

  const half = changes.length >> 1;
  return [
    ...(await changePeople(db, changes.slice(0, half))),
    ...(await changePeople(db, changes.slice(half))),
  ];
}

function decide<Result>(people: People, change: Change<Result>): Result | Error {
  try {
    return people.attempt(() => change.decide(people));
  } catch (error) {
    return error as Error;
  }
}
