import { eligibilityFor, type Verdict } from '@pushmesh/sending';
import type { DeviceFacts } from '@pushmesh/store/audiences';
import { countTowardsCap } from '@pushmesh/store/chunks';
import type { Database } from '@pushmesh/store/db';
import type { Batch, Delivery, OpenChunk } from './batch.ts';
import type { Result } from './judge.ts';

const deletedDevice: DeviceFacts = { unreachable: 'deleted' };

const errored = (reason: string): Result => ({ status: 'errored', reason });

/** What keeps an eligible push from its provider, if anything does. */
function obstacleOf(
  { source, credential, startedAt }: Batch,
  { notification }: OpenChunk,
  provider: string,
  hasCredential: boolean,
): Result | undefined {
  if (provider !== source.provider) return { status: 'rerouted', provider };
  if (!hasCredential) return errored('no_credential');
  const { heldForMs, failingReason } = credential;
  // A push that has only one try takes it, hold or not.
  if (notification.options.ttl === 0 || !heldForMs || heldForMs <= 0) return undefined;
  return {
    status: 'deferred',
    reason: failingReason ?? '',
    until: startedAt.getTime() + heldForMs,
    held: true,
  };
}

function resultOf(verdict: Verdict, { notification, expiresInMs }: OpenChunk): Result | undefined {
  if (verdict.action === 'skip') return { status: 'skipped', reason: verdict.reason };
  if (notification.options.ttl > 0 && expiresInMs <= 0) return errored('expired');
  if (verdict.action === 'send') return undefined;
  return { status: 'deferred', reason: verdict.reason, until: verdict.until.getTime() };
}

/** Gives a result to every delivery that must not go out now. It runs again before every try. */
export async function screen(db: Database, batch: Batch, hasCredential: boolean): Promise<void> {
  const { frequencyCapCount: count, frequencyCapSeconds: seconds } = batch.app;
  for (const chunk of batch.chunks) {
    const { options, canceled, sendAfterMs, userIds } = chunk.notification;
    const verdictOf = eligibilityFor({
      now: batch.startedAt,
      sendAfter: new Date(sendAfterMs),
      options,
      canceled,
    });
    const users = userIds && new Set<string | null>(userIds);
    const decide = ({ member }: Delivery, more?: Partial<DeviceFacts>) =>
      resultOf(
        verdictOf(more ? { ...(member ?? deletedDevice), ...more } : (member ?? deletedDevice)),
        chunk,
      ) ??
      (member && obstacleOf(batch, chunk, member.provider, hasCredential));
    for (const delivery of chunk.deliveries) {
      const userChanged = users && delivery.member && !users.has(delivery.member.externalUserId);
      delivery.result = decide(delivery, userChanged ? { userChanged } : undefined);
    }
    if (!count || !seconds || !options.enable_frequency_cap) continue;

    const going = chunk.deliveries.filter((delivery) => !delivery.result);
    const seqs = going.map(({ seq }) => seq);
    const allowed = await countTowardsCap(db, chunk.notificationId, seqs, { count, seconds });
    for (const delivery of going)
      if (!allowed.has(delivery.seq)) delivery.result = decide(delivery, { cap: 'reached' });
  }
}
