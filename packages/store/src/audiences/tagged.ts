import type { Rule, Tags } from '@pushmesh/contracts';
import { LRUCache } from 'lru-cache';
import { readTotalsOf } from '../apps/ledgers.ts';
import { keyOf } from '../db/columns.ts';
import type { Database } from '../db/database.ts';
import { isStatementTimeout } from '../db/errors.ts';
import { asJson } from '../db/values.ts';
import type { RuleAudience } from './match.ts';
import { STATEMENT_BUDGET_MS } from './time-budget.ts';

// An audience that asks for a rare tag is found through the index `devices_by_tag`, without a walk of the app.
// The index compares JSON values, and agrees with the filters because every tag's value is stored as a string.

/** Each page looks the devices up again, so past this many, or this share of the app, a walk is cheaper. */
const MAX_DEVICES = 20_000;
const MAX_SHARE = 0.1;
const MAX_SEARCHES = 200;

/** Searches that found too many, or took too long. Remembering them spares a campaign one search for each page. */
const fruitless = new LRUCache<string, true>({ max: 10_000, ttl: 60_000 });

/** Sets of tags, one of which every device of the group has. Undefined if the group names no tag's value. */
function tagSetsOf(group: Rule[0]): Tags[] | undefined {
  const conditions = group.filter((condition) => condition.field === 'tag');
  const equal = conditions.flatMap((tag) => (tag.relation === '=' ? [[tag.key, tag.value] as const] : []));
  if (equal.length > 0) return [Object.fromEntries(equal)];
  const oneOf = conditions.flatMap((tag) => (tag.relation === 'in_array' ? tag : []))[0];
  return oneOf && [oneOf.value].flat().map((value) => ({ [oneOf.key]: value }));
}

/**
 * The WHERE clause repeats the expression and the predicate of `devices_by_tag`, or the index would not be used.
 * OFFSET 0 keeps each set one search.
 */
async function search(db: Database, appId: string, tagSets: Tags[], limit: number) {
  const [, [{ seqs }]] = await db.$transaction([
    db.$executeRaw`
      SELECT set_config('statement_timeout', ${String(STATEMENT_BUDGET_MS)}, true), set_config('enable_seqscan', 'off', true)`,
    db.$queryRaw<[{ seqs: number[] | null }]>`
      SELECT json_agg(seq ORDER BY seq) AS seqs
      FROM (
        SELECT seq
        FROM jsonb_array_elements(${asJson(tagSets)}::jsonb) AS wanted, LATERAL (
          SELECT seq FROM devices
          WHERE jsonb_set('{}', ARRAY[app_id::text], tags) @> jsonb_build_object(${appId}::uuid, wanted)
            AND tags <> '{}' AND NOT visitor
          OFFSET 0
        ) device
        LIMIT ${limit}
      ) found`,
  ]);
  return seqs ?? [];
}

/**
 * The `seq`s, in order, of a few devices among which are all that the audience includes. Undefined if its tags do not
 * narrow it down to a few, or if finding that out takes too long.
 */
export async function findRarelyTagged(db: Database, appId: string, { include }: RuleAudience) {
  const setsByGroup = include.map(tagSetsOf);
  if (!setsByGroup.every((sets) => sets !== undefined)) return undefined;
  const tagSets = setsByGroup.flat();
  if (tagSets.length > MAX_SEARCHES) return undefined;
  const key = keyOf(`${appId} ${JSON.stringify(tagSets)}`);
  if (fruitless.has(key)) return undefined;

  const { devices } = await readTotalsOf(db, appId);
  const few = Math.min(MAX_DEVICES, Math.floor(devices * MAX_SHARE));
  try {
    const seqs = await search(db, appId, tagSets, few + 1);
    if (seqs.length <= few) return [...new Set(seqs)];
  } catch (error) {
    if (!isStatementTimeout(error)) throw error;
  }
  fruitless.set(key, true);
  return undefined;
}
