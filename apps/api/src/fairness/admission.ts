import { setTimeout as delay } from 'node:timers/promises';
import type { Route } from '@pushmesh/contracts';
import { AcquireError, type KeyedSemaphore } from '@pushmesh/runtime';
import { withPoolShare, type PoolUser } from '@pushmesh/store/db';
import type { Request, Response } from 'express';
import type { Context } from '../context.ts';
import { declaredBytes, parseBody, readKeyedText } from '../http/body.ts';
import type { Caller } from '../http/caller.ts';
import { ApiError } from '../http/errors.ts';
import { isBatch, isBrief } from './brief-calls.ts';
import { createBudgets, type Budgets } from './budgets.ts';
import { KeylessMeter } from './keyless-meter.ts';

const LARGE_BODY_BYTES = 16 * 1024;
/** The weights above which a send runs as few at once as a batch does, and as a large body does. */
const MEDIUM_CONTENT_BYTES = 16 * 1024;
const LARGE_CONTENT_BYTES = 64 * 1024;
const LARGE_ANSWER_BYTES = 256 * 1024;
const MAX_REST_MS = 750;
/** A 429 is delayed, or a caller who ignores it and retries at once would keep the event loop busy. */
const REFUSAL_DELAY_MS = 100;

/** Holds one call's slots in the concurrency budgets, from before its body is read until it is answered. */
export class Admission implements PoolUser {
  /** Set only for a call without an API key. */
  meter?: KeylessMeter;
  readonly #budgets: Budgets;
  readonly #route: Route;
  readonly #request: Request;
  readonly #response: Response;
  readonly #held: [KeyedSemaphore, string][] = [];
  #owner?: string;
  #isLargeBody = false;
  #isBrief = false;
  #largeSince?: number;

  constructor(budgets: Budgets, route: Route, request: Request, response: Response) {
    this.#budgets = budgets;
    this.#route = route;
    this.#request = request;
    this.#response = response;
  }

  /** Whose budgets the call uses: its app's, or else its operator's, or else those of its address. */
  get owner(): string {
    return this.#owner ?? String(this.#request.ip);
  }

  identify(caller: Caller, appId = caller.kind === 'key' ? caller.appId : undefined): void {
    if (caller.kind === 'anonymous')
      this.meter ??= new KeylessMeter(this.#budgets.limitKeyless, this.#request);
    this.#owner = appId ?? (caller.kind === 'operator' ? caller.operator.id : undefined);
    if (appId) this.#budgets.presence.note(appId);
  }

  /** A large body blocks the event loop while it is parsed, so it first waits for a `large` slot. */
  async readBody(): Promise<Record<string, unknown>> {
    const text = await (this.meter?.readText(this.#response) ?? this.#readKeyed());
    this.#isLargeBody = text.length > LARGE_BODY_BYTES;
    return (this.#request.body = parseBody(text));
  }

  /** Waits for a slot in the budget that fits this call. */
  async enter(caller: Caller, appId: string | undefined, body: Record<string, unknown>): Promise<void> {
    this.identify(caller, appId);
    // Streams and downloads last as long as their reader likes, and have limits of their own.
    if (this.#largeSince !== undefined || this.#route.produces) return;
    const { batches, brief, keyless, queries, largeAnswers } = this.#budgets;
    if (this.#isLargeBody) return this.#acquireLarge();
    this.#isBrief = isBrief(this.#route, caller, body);
    if (this.#isBrief) return this.#acquire(this.meter ? keyless : brief, this.owner);
    if (isBatch(this.#route, caller)) return this.#acquire(batches, this.owner);
    await this.#acquire(queries, this.#routeKey);
    if (largeAnswers.has(this.#routeKey)) await this.#acquireLarge();
  }

  /**
   * Moves a brief call that turns out to be slow to the `delayed` budget, which frees its slot for quick
   * ones.
   */
  async moveToSlowQueue(): Promise<void> {
    if (!this.#isBrief) return;
    this.#isBrief = false;
    this.#releaseSlots();
    await this.#acquire(this.#budgets.delayed, this.owner);
  }

  /** Gives a promise if the send must wait. It then frees a brief slot, or the app's light sends would wait too. */
  admitContent(weight: number): Promise<void> | undefined {
    if (weight <= MEDIUM_CONTENT_BYTES || this.#largeSince !== undefined) return undefined;
    if (this.#isBrief) this.#releaseSlots();
    if (weight > LARGE_CONTENT_BYTES) return this.#acquireLarge();
    return this.#acquire(this.#budgets.batches, this.owner);
  }

  /**
   * Runs the call's handler within its app's share of the database pool. Brief calls skip this: their group
   * commits take only one connection each, and the AsyncLocalStorage would cost about 7% of their speed.
   */
  run<Result>(work: () => Result): Result {
    return this.#isBrief ? work() : withPoolShare(this, work);
  }

  noteAnswer(bytes: number): void {
    if (bytes > LARGE_ANSWER_BYTES) this.#budgets.largeAnswers.set(this.#routeKey, true);
  }

  /**
   * Frees the call's slots. While other apps are active, a large call holds them for a further twice its own
   * duration, which leaves those apps two thirds of the time.
   */
  leave(): void {
    this.meter?.countWritten();
    const free = () => this.#releaseSlots();
    if (this.#largeSince === undefined || this.#budgets.presence.isAlone(this.owner)) free();
    else setTimeout(free, Math.min(2 * (performance.now() - this.#largeSince), MAX_REST_MS));
  }

  get #routeKey(): string {
    return `${this.owner} ${this.#route.method} ${this.#route.path}`;
  }

  async #readKeyed(): Promise<string> {
    const mayBeLarge = (declaredBytes(this.#request) ?? Infinity) > LARGE_BODY_BYTES;
    if (mayBeLarge) await this.#acquire(this.#budgets.uploads, this.owner);
    const text = await readKeyedText(this.#request, this.#response);
    if (text.length > LARGE_BODY_BYTES) await this.#acquireLarge();
    else this.#releaseSlots();
    return text;
  }

  #releaseSlots(): void {
    for (const [slots, key] of this.#held.splice(0)) slots.release(key);
  }

  async #acquireLarge(): Promise<void> {
    await this.#acquire(this.#budgets.large, this.owner);
    this.#largeSince = performance.now();
  }

  async #acquire(slots: KeyedSemaphore, key: string): Promise<void> {
    try {
      await slots.acquire(key);
      this.#held.push([slots, key]);
    } catch (error) {
      if (!(error instanceof AcquireError)) throw error;
      const message = `Too many calls of this app at once: ${error.message}`;
      throw new ApiError(429, 'too_many_at_once', message, 'Make fewer calls in parallel.').retryAfter(2);
    }
  }
}

const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status;

type Handle = (request: Request, response: Response, admission: Admission) => Promise<void>;

/** Returns a wrapper that turns `handle` into an Express handler with admission control. */
export function createAdmitter(context: Context) {
  const budgets = createBudgets(context);
  return (route: Route, handle: Handle) => async (request: Request, response: Response) => {
    const admission = new Admission(budgets, route, request, response);
    try {
      await handle(request, response, admission);
    } catch (error) {
      // A call with an unknown key counts towards the keyless rate limit.
      if (hasStatus(error, 401)) admission.identify({ kind: 'anonymous' });
      const refusal = (await admission.meter?.countRefusal().catch((limited: unknown) => limited)) ?? error;
      if (hasStatus(refusal, 429)) await delay(REFUSAL_DELAY_MS);
      throw refusal;
    } finally {
      admission.leave();
    }
  };
}
