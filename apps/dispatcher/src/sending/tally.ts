import { randomUUIDv7 } from 'node:crypto';
import type { ChunkRecord, FollowUp } from '@pushmesh/store/chunks';
import type { TokenVerdict } from '@pushmesh/store/devices';
import type { Batch, Delivery, OpenChunk } from './batch.ts';
import { holdMsAfter, observe, standingOf } from './health.ts';
import { judge, type Result } from './judge.ts';

/** All that the answers so far call for. */
export interface Tally {
  records: ChunkRecord[];
  /** The chunks that are still open: those with no answer yet, and the stragglers of the others. */
  remaining: OpenChunk[];
  verdicts: TokenVerdict[];
  /** How many deliveries ended in each status. */
  statuses: Map<string, number>;
  holdMs: number;
  /** Why the credential is refused outright. */
  refusal?: string;
  /** Something for the app's owner to mend, though the credential is not held. */
  alert?: string;
  /** Notifications to hold, because nearly all of their tokens belong to another app or key. */
  mismatched: Set<string>;
  slowDown: boolean;
}

const inFlight: Result = { status: 'moved' };
const labelOf = (result: Result) =>
  'reason' in result ? `${result.status}:${result.reason}` : result.status;
const increment = (counts: Map<string, number>, key: string) => counts.set(key, (counts.get(key) ?? 0) + 1);

export function tallyBatch(batch: Batch, now: number, random: number): Tally {
  const { health } = batch.connection;
  // All answers are seen before any is judged: a token is blamed only in the light of the others.
  for (const chunk of batch.chunks) {
    for (const { seq, outcome } of chunk.deliveries) if (outcome) observe(health, seq, outcome, now);
  }
  const holdMs = holdMsAfter(batch.credential.failingForMs ?? 0);
  const standing = { ...standingOf(health, now), holdMs, random };
  const tally: Tally = {
    records: [],
    remaining: [],
    verdicts: [],
    statuses: new Map(),
    holdMs,
    mismatched: new Set(),
    slowDown: false,
  };

  for (const chunk of batch.chunks) {
    const situation = {
      ...standing,
      attempt: chunk.attempt,
      onlyAttempt: chunk.notification.ttlSeconds === 0,
    };
    for (const delivery of chunk.deliveries) {
      if (!delivery.outcome) continue;
      delivery.result = judge(delivery.outcome, situation);
      noteConsequences(tally, batch, chunk, delivery);
    }
    if (chunk.deliveries.some(({ result }) => result))
      tally.records.push(recordOf(tally, chunk, batch.lease));
    else tally.remaining.push(chunk);
  }
  return tally;
}

/** What an answer means beyond its own delivery: for the token, the credential and the pace. */
function noteConsequences(
  tally: Tally,
  batch: Batch,
  chunk: OpenChunk,
  { seq, member, outcome, result }: Delivery,
) {
  if (!member || !outcome) return;
  if (result?.status === 'failed') {
    const deadSince = outcome.kind === 'dead' && outcome.since ? new Date(outcome.since) : batch.startedAt;
    tally.verdicts.push({ seq, token: member.token, deadReason: result.reason, deadSince });
  } else if (outcome.kind === 'accepted' && outcome.apnsEnvironment) {
    tally.verdicts.push({ seq, token: member.token, apnsEnvironment: outcome.apnsEnvironment });
  } else if (outcome.kind === 'credential') {
    tally.refusal = outcome.reason;
  } else if (outcome.kind === 'mismatch' && result?.status === 'retry') {
    tally.alert = outcome.reason;
    tally.mismatched.add(chunk.notificationId);
  } else if (outcome.kind === 'refused' || outcome.kind === 'retry') {
    if (outcome.alert) tally.alert = outcome.reason;
    if (outcome.kind === 'retry' && outcome.slowDown) tally.slowDown = true;
  }
}

function followUpOf(result: Result, attempt: number): Omit<FollowUp, 'id' | 'seqs'> | undefined {
  if (result.status === 'retry') return { attempt: attempt + 1, delayMs: result.delayMs, held: result.held };
  if (result.status === 'held') return { attempt, delayMs: result.delayMs, held: true };
  if (result.status !== 'moved') return undefined;
  return result.provider ? { attempt, delayMs: 0, provider: result.provider } : { attempt };
}

/** One slow device does not hold its chunk's outcomes: it goes on alone, in a follow-up under the same lease. */
function recordOf(tally: Tally, chunk: OpenChunk, lease: string): ChunkRecord {
  const counts = new Map<string, number>();
  const followUps = new Map<string, FollowUp>();
  const byLabel = Map.groupBy(chunk.deliveries, ({ seq, member, result = inFlight }) => {
    const label = labelOf(result);
    const next = followUpOf(result, chunk.attempt);
    if (result !== inFlight) increment(tally.statuses, result.status);
    if (!next) {
      increment(counts, `${member?.deviceType ?? ''}:${label}`);
    } else {
      const key = JSON.stringify(next);
      if (!followUps.has(key)) followUps.set(key, { ...next, id: randomUUIDv7(), seqs: [] });
      followUps.get(key)?.seqs.push(seq);
    }
    return label;
  });

  const stragglers = [...followUps.values()].find(({ delayMs }) => delayMs === undefined);
  if (stragglers) {
    tally.remaining.push({
      ...chunk,
      id: stragglers.id,
      deliveries: chunk.deliveries.filter(({ result }) => !result),
    });
  }
  const [commonest, ...others] = [...byLabel].sort(([, a], [, b]) => b.length - a.length);
  const exceptions = others.flatMap(([label, deliveries]) =>
    deliveries.map(({ seq }) => [seq, label] as const),
  );
  return {
    id: chunk.id,
    lease,
    outcome: commonest?.[0] as string,
    exceptions: exceptions.length > 0 ? Object.fromEntries(exceptions) : undefined,
    counts: Object.fromEntries(counts),
    followUps: [...followUps.values()],
  };
}
