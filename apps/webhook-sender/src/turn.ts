import { LEASE_MS } from '@pushmesh/store/db';
import {
  readDue,
  readProbe,
  regroupDeliveries,
  releaseEndpoint,
  renewEndpoint,
  type DueDelivery,
  type DuePage,
  type EndpointLease,
  type TakenEndpoint,
  type Target,
} from '@pushmesh/store/webhooks';
import { closedBreaker, recipientOf, signedRequest, type Recipient } from '@pushmesh/webhooks';
import { regroup } from './batches.ts';
import type { Context } from './context.ts';
import { Gate } from './gate.ts';
import { attempts, givenUp } from './metrics.ts';
import { recordOf } from './outcome.ts';
import { createRecorder } from './recorder.ts';
import { weightOf } from './shares.ts';

const RENEW_MS = LEASE_MS / 3;
/** What was read and has found no room for this long is dropped, so that a new URL or an erasure takes effect. */
const FRESH_MS = 100;
const MAX_PAGE_REQUESTS = 256;
const MAX_PAGE_EVENTS = 2000;
/** The most requests that a killed process repeats for one endpoint. */
const MAX_UNRECORDED = 1000;

/** One process's turn at one endpoint, from taking its lease until nothing is due. */
export class Turn {
  #context: Context;
  #held: EndpointLease;
  #stopping: AbortSignal;
  #gate: Gate;
  #record: ReturnType<typeof createRecorder>;
  #target: Pick<Target, 'maxInFlight' | 'batchSize'> & { url?: string };
  /** Started, and not yet recorded. */
  #inHand = new Set<string>();
  #renewedAt: number;
  #from?: string;
  /** The last read may have missed work, so an empty page does not end the turn. */
  #lookAgain = false;
  #latestVersion = 0;
  #over = false;
  #fault?: unknown;
  #wake = () => {};

  constructor(
    context: Context,
    held: EndpointLease,
    taken: TakenEndpoint & { gate: Gate; at: number },
    stopping: AbortSignal,
  ) {
    this.#context = context;
    this.#held = held;
    this.#stopping = stopping;
    this.#gate = taken.gate;
    this.#target = taken;
    this.#renewedAt = taken.at;
    this.#record = createRecorder(context, held, {
      gate: () => this.#gate,
      disabled: taken.disabled,
      onRecorded: (ids, error) => {
        for (const id of ids) this.#inHand.delete(id);
        this.#fault ??= error;
        this.#wake();
      },
    });
  }

  /** There may be new work, or a new version of the endpoint. */
  nudge(version = 0): void {
    this.#lookAgain = true;
    this.#latestVersion = Math.max(this.#latestVersion, version);
    this.#wake();
  }

  async run(): Promise<void> {
    await this.#sendAll().finally(() => this.#finish());
  }

  async #finish(): Promise<void> {
    while (this.#inHand.size > 0) await this.#waitUntil(() => this.#inHand.size === 0).catch(() => {});
    // The lease is left to lapse if an outcome could not be recorded, or it would be repeated in a tight loop.
    if (this.#fault) throw this.#fault;
    const pauseMs = this.#gate.pauseMs(performance.now(), Math.random());
    await releaseEndpoint(this.#context.db, this.#held, this.#gate.version, pauseMs);
  }

  get #ending(): boolean {
    return this.#over || this.#stopping.aborted || this.#fault !== undefined;
  }

  async #sendAll(): Promise<void> {
    const outdated = () => this.#latestVersion > this.#gate.version;
    const idle = () => this.#inHand.size === 0;
    const waitsForProbe = () => idle() && this.#gate.probing && this.#room() === 0;
    let ahead = 0;
    for (;;) {
      await this.#waitUntil(() => this.#mayStart() || outdated() || waitsForProbe() || this.#ending);
      if (this.#ending || waitsForProbe()) return;
      const wasIdle = idle();
      const page = await this.#read(this.#room() + ahead);
      if (!page) return;
      if (page.deliveries.length === 0) {
        if (wasIdle && !this.#lookAgain) return;
        await this.#waitUntil(() => this.#lookAgain || idle() || this.#ending);
        continue;
      }
      // A fast endpoint gets ever longer pages, and a slow one only what it can take.
      const started = await this.#startAll(page);
      ahead = started === page.deliveries.length ? Math.min(started * 2, MAX_PAGE_REQUESTS) : started >> 1;
    }
  }

  async #read(requests: number): Promise<DuePage | undefined> {
    const { db } = this.#context;
    this.#lookAgain = false;
    const events = Math.min(Math.max(requests, 1) * this.#target.batchSize, MAX_PAGE_EVENTS);
    const page =
      this.#gate.probing && this.#inHand.size === 0
        ? await readProbe(db, this.#held)
        : await readDue(db, this.#held, { events, from: this.#from, except: [...this.#inHand] });
    if (!page) return undefined;

    const { target } = page;
    if (target.version !== this.#gate.version) {
      const sameUrl = target.url === this.#target.url;
      this.#gate = new Gate(target.version, closedBreaker, sameUrl ? this.#gate : undefined);
    }
    this.#target = target;
    // Starting at the last page skips the index entries of what is done, but also any late commit. So a page
    // that shows the end of the queue is followed by a look from the start.
    const count = page.deliveries.reduce((sum, delivery) => sum + delivery.events.length, 0);
    this.#lookAgain ||= count === 0 && this.#from !== undefined;
    this.#from = count >= events ? page.from : undefined;

    const { deliveries, change } = regroup(page.deliveries, target.batchSize);
    if (!change || (await regroupDeliveries(db, this.#held, change))) return { ...page, deliveries };
    this.#lookAgain = true;
    return { ...page, deliveries: [] };
  }

  async #startAll({ target, deliveries }: DuePage): Promise<number> {
    const recipient = recipientOf(target, this.#context.vault, Date.now());
    const staleAt = performance.now() + FRESH_MS;
    const ready = () => this.#mayStart() || this.#ending;
    let started = 0;
    for (const delivery of deliveries) {
      if (!ready()) await this.#waitUntil(ready, staleAt);
      if (this.#ending || !this.#mayStart() || performance.now() > staleAt) break;
      void this.#send(target, recipient, delivery);
      started++;
    }
    return started;
  }

  async #send(target: Target, recipient: Recipient, delivery: DueDelivery): Promise<void> {
    const { client, shares, settings, log } = this.#context;
    const gate = this.#gate;
    const { probing } = gate;
    const request = signedRequest(recipient, delivery.id, delivery.events, new Date());
    const weight = weightOf(request.body);
    this.#inHand.add(delivery.id);
    gate.started(target, weight, performance.now());

    const attempt = await client.post(request, target.sandbox);
    if (probing) attempt.view.probe = true;
    gate.finished(weight, attempt);
    shares.enter(this.#held.endpointId, this.#gate.answering ? 'answering' : 'silent');
    const record = recordOf(target, delivery, request, attempt, settings.PUSHMESH_WEBHOOK_RETRY_SECONDS);
    attempts.inc({ outcome: attempt.view.outcome });
    if (record.status === 'given_up') givenUp.inc({ reason: 'attempts' });
    for (const { type, requestId } of delivery.events) {
      if (type !== 'notification.completed') continue;
      log.info(
        { requestId, endpointId: this.#held.endpointId, outcome: attempt.view.outcome },
        'completion reported',
      );
    }
    this.#record(record);
    this.#wake();
  }

  #room(): number {
    if (this.#inHand.size >= MAX_UNRECORDED) return 0;
    return this.#gate.room(this.#target.maxInFlight, this.#context.shares.shareOf(this.#held.endpointId));
  }

  /** A process that was frozen may have lost its lease, so it starts nothing before it has renewed. */
  #mayStart(): boolean {
    const now = performance.now();
    return now >= this.#gate.nextStartAt && now < this.#renewedAt + RENEW_MS && this.#room() > 0;
  }

  /** Renews the lease while it waits. */
  async #waitUntil(condition: () => boolean, deadline = Infinity): Promise<void> {
    for (let now; !condition() && (now = performance.now()) < deadline;) {
      const renewAt = this.#renewedAt + RENEW_MS;
      if (now >= renewAt) {
        await this.#renew(now);
        continue;
      }
      const { nextStartAt } = this.#gate;
      const woken = new Promise<void>((resolve) => (this.#wake = resolve));
      const timer = setTimeout(
        this.#wake,
        Math.min(deadline, renewAt, nextStartAt > now ? nextStartAt : Infinity) - now,
      );
      await woken;
      clearTimeout(timer);
    }
  }

  async #renew(now: number): Promise<void> {
    const { db, shares, breakers } = this.#context;
    this.#renewedAt = now;
    this.#from = undefined;
    const kept = await renewEndpoint(db, this.#held);
    // In a crowded process an endpoint makes way, and queues behind the others.
    this.#over ||= !kept || !shares.hasPlace(breakers.reputation(this.#held.endpointId));
  }
}
