import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { ChunkSource } from '@pushmesh/contracts';
import { isPersonal } from '@pushmesh/providers';
import { pause, repeat } from '@pushmesh/runtime';
import {
  advancePace,
  CHUNK_DEVICES,
  claimChunks,
  isPassingTrouble,
  keepLease,
  largestChunk,
  LEASE_MS,
  loadMembers,
  releaseChunks,
  renewLeases,
  type App,
  type ClaimedChunk,
} from '@pushmesh/store';
import { requireApp, type Context } from '../context.ts';
import { pushes } from '../metrics.ts';
import type { Batch } from './batch.ts';
import { createConnections } from './connections.ts';
import { book, pacedProject } from './pacing.ts';
import { createRecorder } from './record.ts';
import { screen } from './screen.ts';
import { tallyBatch } from './tally.ts';
import { transmit } from './transmit.ts';
import { createWindow } from './window.ts';

/** How long answers wait for the rest of their batch before they are recorded without it. */
const STRAGGLER_MS = 2000;
/** A claim older than this is checked before anything is sent: the process may have been frozen meanwhile. */
const FRESH_CLAIM_MS = 1000;
/** How long a stopping process goes on trying to record while Postgres is away. */
const DRAIN_MS = 25_000;

/** Chunks under one lease, with the room that they take in the window. */
interface Lease {
  id: string;
  source: ChunkSource;
  chunkIds: string[];
  devices: number;
}

/** Takes chunks through their life: claim, pace, load, screen, transmit, record. */
export function createSender(context: Context) {
  const { db, log } = context;
  const window = createWindow();
  const connectionFor = createConnections(context);
  const record = createRecorder(context);
  const leases = new Set<Lease>();
  const running = new Set<Promise<void>>();

  const leasedChunkIds = () => [...leases].flatMap((lease) => lease.chunkIds);
  const stopRenewing = repeat(log, 'lease renewal', LEASE_MS / 5, async () => {
    if (leases.size > 0)
      await renewLeases(
        db,
        leasedChunkIds(),
        [...leases].map(({ id }) => id),
      );
  });

  function shrink(lease: Lease, chunkIds: string[], devices: number) {
    window.give(lease.source, lease.devices - devices);
    Object.assign(lease, { chunkIds, devices });
    if (devices === 0) leases.delete(lease);
  }

  /** An answer that is dropped means a push sent twice, so it is kept for as long as Postgres is away. */
  async function persist(write: () => Promise<void>) {
    for (;;) {
      try {
        return await write();
      } catch (err) {
        if (!isPassingTrouble(err)) throw err;
        log.warn({ err }, 'waiting for the database');
        await delay(500);
      }
    }
  }

  async function load(app: App, { id: lease, source }: Lease, claimed: ClaimedChunk[]): Promise<Batch> {
    const personal = new Set(claimed.filter(({ notification }) => isPersonal(notification.content)));
    const allSeqs = claimed.flatMap(({ seqs }) => seqs);
    const startedAt = new Date();
    const { members, credential } = await loadMembers(db, source, allSeqs, personal.size > 0);
    const bySeq = new Map(members.map((member) => [member.seq, member]));
    const chunks = claimed.map((chunk) => ({
      ...chunk,
      personal: personal.has(chunk),
      deliveries: chunk.seqs.map((seq) => ({
        seq,
        member: bySeq.get(seq),
        outcome: undefined,
        result: undefined,
      })),
    }));
    const connection = connectionFor(app, source.provider, credential);
    return { app, source, lease, credential, connection, startedAt, chunks };
  }

  async function deliver(lease: Lease, batch: Batch, claimedAt: number) {
    const provider = await batch.connection.provider;
    await screen(db, batch, provider !== undefined);
    const isStale = performance.now() - claimedAt > FRESH_CLAIM_MS;
    if (isStale && !(await keepLease(db, lease.chunkIds, lease.id))) return;
    const answered = provider && transmit(batch, provider);

    while (batch.chunks.length > 0) {
      let timer: NodeJS.Timeout | undefined;
      await Promise.race([answered, new Promise((resolve) => (timer = setTimeout(resolve, STRAGGLER_MS)))]);
      clearTimeout(timer);
      const tally = tallyBatch(batch, Date.now(), Math.random());
      if (tally.records.length === 0) continue;
      batch.chunks = tally.remaining;
      const remainingIds = batch.chunks.map(({ id }) => id);
      lease.chunkIds.push(...remainingIds);
      await persist(() => record(batch, tally));
      shrink(
        lease,
        remainingIds,
        batch.chunks.reduce((sum, chunk) => sum + chunk.deliveries.length, 0),
      );
      const { lane, provider: name } = lease.source;
      for (const [status, count] of tally.statuses) pushes.inc({ lane, provider: name, status }, count);
    }
  }

  /** Runs `work` under the lease. If it does not finish the chunks, they are given back. */
  async function holding(lease: Lease, work: () => Promise<void>) {
    try {
      await work();
    } catch (err) {
      log[isPassingTrouble(err) ? 'warn' : 'error']({ err, ...lease.source }, 'chunks not sent');
      // After a fault of our own the lease is left to lapse, or the same chunks would fail in a tight loop.
      if (!isPassingTrouble(err)) return shrink(lease, [], 0);
    }
    if (lease.chunkIds.length > 0)
      await persist(() => releaseChunks(db, lease.chunkIds, lease.id)).catch(() => {});
    shrink(lease, [], 0);
  }

  /** Claims and starts chunks until the source has none that are due. It does not wait for their answers. */
  async function pump(source: ChunkSource, stopping: AbortSignal): Promise<void> {
    for (let more = true; more;) {
      const app = await requireApp(context, source.appId);
      const project = pacedProject(app, source);
      await window.take(source, CHUNK_DEVICES);
      const lease: Lease = { id: randomUUID(), source, chunkIds: [], devices: CHUNK_DEVICES };
      const started = Promise.withResolvers<boolean>();

      const run = holding(lease, async () => {
        const devices = project ? largestChunk('fcm', app.fcmMaxPerSecond) : CHUNK_DEVICES;
        if (stopping.aborted) return;
        const claimedAt = performance.now();
        const { chunks: claimed, more } = await claimChunks(db, {
          source,
          lease: lease.id,
          devices,
          except: leasedChunkIds(),
        });
        if (claimed.length === 0) return;
        leases.add(lease);
        shrink(
          lease,
          claimed.map(({ id }) => id),
          claimed.reduce((sum, { seqs }) => sum + seqs.length, 0),
        );
        if (project && claimed.some((chunk) => !chunk.notification.canceled)) {
          const { freeInMs } = await advancePace(db, project, (pace) =>
            book(pace, lease.devices, app.fcmMaxPerSecond),
          );
          if (freeInMs > 0) await pause(freeInMs, stopping);
          if (stopping.aborted) return;
        }
        const batch = await load(app, lease, claimed);
        started.resolve(more);
        await deliver(lease, batch, claimedAt);
      }).finally(() => {
        running.delete(run);
        started.resolve(false);
      });
      running.add(run);
      more = await started.promise;
    }
  }

  /** Waits until everything that was sent has been answered and recorded. */
  async function drain(): Promise<void> {
    await Promise.race([Promise.all(running), delay(DRAIN_MS)]);
    await stopRenewing();
  }

  return { pump, drain };
}
