import { builtInSegments, MAX_CONDITIONS, type Rule, type SegmentUse } from '@pushmesh/contracts';
import { fieldOverLimit } from '@pushmesh/sending';
import type { Database, Queryable } from '@pushmesh/store/db';
import {
  findDistinctSegmentUses,
  findSegment,
  findSegmentsByName,
  findSegmentUses,
  loadSegments,
  lockSegments,
  removeSegment,
  saveSegment,
} from '@pushmesh/store/segments';
import { ApiError, notFound } from '../http/errors.ts';
import { findLiveMessages, holdTooManyFilters } from '../inapp/audience.ts';

const USES_IN_A_MESSAGE = 10;

const kindNames: Record<SegmentUse['kind'], string> = {
  notification: 'the scheduled notification',
  in_app_message: 'the in-app message',
};

function describeUses(uses: SegmentUse[]): string {
  const named = uses
    .slice(0, USES_IN_A_MESSAGE)
    .map(({ kind, id, name }) => `${kindNames[kind]} ${name ? `"${name}" (${id})` : id}`);
  return `${named.join(', ')}${uses.length > named.length ? ' and others' : ''}`;
}

export async function requireSegment(db: Queryable, appId: string, id: string) {
  const segment = await findSegment(db, appId, id);
  if (!segment) throw notFound('segment');
  return segment;
}

async function checkNameIsFree(tx: Queryable, appId: string, name: string): Promise<void> {
  if (!builtInSegments.has(name) && (await findSegmentsByName(tx, appId, [name])).length === 0) return;
  // OneSignal answers 400 here, though it answers 409 for a new segment.
  throw new ApiError(
    400,
    'segment_exists',
    `A segment named "${name}" already exists`,
    'Choose another.',
    'name',
  );
}

/** Run after the change, and before its commit. */
async function checkLimitsOfUses(tx: Queryable, appId: string, id: string): Promise<void> {
  const uses = (await findDistinctSegmentUses(tx, id)).map((use) => ({ ...use, appId }));
  const segmentsOf = await loadSegments(tx, uses);
  const overLimit = uses.filter((use) => fieldOverLimit(segmentsOf(use)));
  const refuse = (whom: string) =>
    new ApiError(
      409,
      'too_many_filters',
      `These filters would take ${whom} past ${MAX_CONDITIONS} filters`,
      'Use fewer filters, or take the segment out of what uses it.',
      'filters',
    );
  if (overLimit.length > 0) throw refuse(describeUses(overLimit));
  if (
    uses.some(({ kind }) => kind === 'in_app_message') &&
    holdTooManyFilters(await findLiveMessages(tx, appId))
  ) {
    throw refuse("the app's active and scheduled in-app messages");
  }
}

interface SegmentChanges {
  name?: string | null;
  description?: string | null;
  filters?: Rule | null;
}

export const changeSegment = (db: Database, appId: string, id: string, changes: SegmentChanges) =>
  db.$transaction(async (tx) => {
    await lockSegments(tx, appId, 'alone');
    const before = await requireSegment(tx, appId, id);
    const name = changes.name ?? before.name;
    if (name !== before.name) await checkNameIsFree(tx, appId, name);
    const description = (changes.description ?? before.description) || null;
    await saveSegment(tx, { ...before, name, description, rule: changes.filters ?? before.rule });
    if (changes.filters) await checkLimitsOfUses(tx, appId, id);
  });

export const removeUnusedSegment = (db: Database, appId: string, id: string) =>
  db.$transaction(async (tx) => {
    await lockSegments(tx, appId, 'alone');
    const { name } = await requireSegment(tx, appId, id);
    const uses = await findSegmentUses(tx, id);
    if (uses.length > 0) {
      const hint = 'Cancel, change or delete those first. To replace its filters, PATCH the segment.';
      throw new ApiError(
        409,
        'segment_in_use',
        `The segment "${name}" is used by ${describeUses(uses)}`,
        hint,
      );
    }
    await removeSegment(tx, id);
  });
