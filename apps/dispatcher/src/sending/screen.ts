import { countTowardsCap } from '@pushmesh/store/chunks';
import type { Database } from '@pushmesh/store/db';
import type { Batch, Delivery, OpenChunk } from './batch.ts';
import type { Result } from './judge.ts';

const skipped = (reason: string): Result => ({ status: 'skipped', reason });
const errored = (reason: string): Result => ({ status: 'errored', reason });

/** Why a device is not sent to now, if there is a reason. It is asked again before every try. */
function obstaclesOf({ source, credential, startedAt }: Batch, chunk: OpenChunk, hasCredential: boolean) {
  const { canceled, userIds, ttlSeconds } = chunk.notification;
  const users = userIds && new Set<string | null>(userIds);
  const { heldForMs, failingReason } = credential;
  return ({ member }: Delivery): Result | undefined => {
    if (canceled) return skipped('cancelled');
    if (!member) return skipped('deleted');
    if (member.unreachable) return skipped(member.unreachable);
    if (users && !users.has(member.externalUserId)) return skipped('user_changed');
    if (ttlSeconds > 0 && chunk.expiresInMs <= 0) return errored('expired');
    if (member.provider !== source.provider) return { status: 'rerouted', provider: member.provider };
    if (!hasCredential) return errored('no_credential');
    // A push that has only one try takes it, hold or not.
    if (ttlSeconds === 0 || !heldForMs || heldForMs <= 0) return undefined;
    const until = startedAt.getTime() + heldForMs;
    return { status: 'deferred', reason: failingReason ?? '', until, held: true };
  };
}

/** Gives a result to every delivery that must not go out. */
export async function screen(db: Database, batch: Batch, hasCredential: boolean): Promise<void> {
  const { frequencyCapCount: count, frequencyCapSeconds: seconds } = batch.app;
  for (const chunk of batch.chunks) {
    const obstacleOf = obstaclesOf(batch, chunk, hasCredential);
    for (const delivery of chunk.deliveries) delivery.result = obstacleOf(delivery);
    if (!count || !seconds || !chunk.notification.capped) continue;

    const going = chunk.deliveries.filter((delivery) => !delivery.result);
    const seqs = going.map(({ seq }) => seq);
    const allowed = await countTowardsCap(db, chunk.notificationId, seqs, { count, seconds });
    for (const delivery of going) if (!allowed.has(delivery.seq)) delivery.result = skipped('capped');
  }
}
