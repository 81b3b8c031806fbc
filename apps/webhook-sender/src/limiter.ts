import type { EndpointWaits } from '@pushmesh/store/webhooks';
import {
  afterAttempt,
  afterStart,
  closedBreaker,
  failuresLeft,
  probeInMs,
  type Attempt,
  type Breaker,
} from '@pushmesh/webhooks';

/**
 * Timers fire a little late. Within this much, the next start counts from the planned time, so the rate
 * holds.
 */
const TIMER_SLACK_MS = 10;

/**
 * Decides when one version of an endpoint may get its next request: by its breaker, its caps and its rate.
 */
export class Limiter {
  readonly version: number;
  breaker: Breaker;
  lastSucceeded = false;
  nextStartAt = 0;
  #inFlight = { requests: 0, weight: 0 };

  constructor(version: number, breaker: Breaker) {
    this.version = version;
    this.breaker = breaker;
  }

  /**
   * A new version starts with a closed breaker. Requests still in flight count for it if its URL is the same.
   */
  forVersion(version: number, sameUrl: boolean): Limiter {
    const next = new Limiter(version, closedBreaker);
    if (sameUrl) {
      next.#inFlight = this.#inFlight;
      next.nextStartAt = this.nextStartAt;
    }
    return next;
  }

  /** How many requests may start. Until one succeeds, no more than it takes to open the breaker. */
  room(maxInFlight: number, maxWeight: number): number {
    if (this.breaker.state !== 'closed') return this.breaker.state === 'half_open' ? 1 : 0;
    const cap = this.lastSucceeded ? maxInFlight : Math.min(maxInFlight, failuresLeft(this.breaker));
    return Math.max(0, Math.min(cap - this.#inFlight.requests, maxWeight - this.#inFlight.weight));
  }

  started(weight: number, maxPerSecond: number | null, now: number): void {
    this.breaker = afterStart(this.breaker);
    this.#inFlight.requests++;
    this.#inFlight.weight += weight;
    if (!maxPerSecond) return;
    const startedAt = now - this.nextStartAt < TIMER_SLACK_MS ? this.nextStartAt : now;
    this.nextStartAt = startedAt + 1000 / maxPerSecond;
  }

  finished(weight: number, { view, retryAfterMs }: Attempt): void {
    this.#inFlight.requests--;
    this.#inFlight.weight -= weight;
    const delivered = view.outcome === 'delivered';
    this.lastSucceeded = delivered;
    this.breaker = afterAttempt(this.breaker, { delivered, probe: view.probe === true, retryAfterMs });
  }

  /** How long every replica must leave the endpoint alone. */
  waits(now: number, random: number): EndpointWaits {
    const pauseMs = Math.max(0, this.nextStartAt - now);
    return { version: this.version, pauseMs, probeInMs: probeInMs(this.breaker, random) };
  }
}
