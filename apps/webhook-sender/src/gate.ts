import type { Target } from '@pushmesh/store/webhooks';
import {
  afterFailure,
  closedBreaker,
  FAILURES_TO_OPEN,
  isOpen,
  probeInMs,
  type Attempt,
  type Breaker,
} from '@pushmesh/webhooks';

/** A start that a timer made this late may be made up for. */
const TIMER_SLACK_MS = 10;

/** Decides when one version of an endpoint may get its next request: by its breaker, its caps and its rate. */
export class Gate {
  readonly version: number;
  breaker: Breaker;
  /** Its last attempt succeeded. */
  answering = false;
  nextStartAt = 0;
  #mayProbe: boolean;
  #retryAfterMs: number | undefined;
  #load: { requests: number; weight: number };

  /** Requests still in flight under an earlier gate count here too, if they went to the same URL. */
  constructor(version: number, breaker: Breaker, sameUrl?: Gate) {
    this.version = version;
    this.breaker = breaker;
    this.#mayProbe = isOpen(breaker);
    this.#load = sameUrl ? sameUrl.#load : { requests: 0, weight: 0 };
    this.nextStartAt = sameUrl?.nextStartAt ?? 0;
  }

  get probing(): boolean {
    return isOpen(this.breaker);
  }

  /** How many requests may start. Until the endpoint answers, no more than it takes to open its breaker. */
  room(maxInFlight: number, share: number): number {
    if (this.probing) return Number(this.#mayProbe);
    const cap = this.answering
      ? maxInFlight
      : Math.min(maxInFlight, FAILURES_TO_OPEN - this.breaker.failures);
    return Math.max(0, Math.min(cap - this.#load.requests, share - this.#load.weight));
  }

  started({ maxPerSecond }: Pick<Target, 'maxPerSecond'>, weight: number, now: number): void {
    this.#mayProbe = false;
    this.#load.requests++;
    this.#load.weight += weight;
    if (maxPerSecond)
      this.nextStartAt =
        (now - this.nextStartAt < TIMER_SLACK_MS ? this.nextStartAt : now) + 1000 / maxPerSecond;
  }

  finished(weight: number, { view, retryAfterMs }: Attempt): void {
    this.#load.requests--;
    this.#load.weight -= weight;
    this.answering = view.outcome === 'delivered';
    this.breaker = this.answering ? closedBreaker : afterFailure(this.breaker, view.probe === true);
    this.#retryAfterMs = retryAfterMs;
  }

  /** How long the endpoint must be left alone, by any replica. */
  pauseMs(now: number, random: number): number {
    if (this.probing && !this.#mayProbe) return probeInMs(this.breaker, random, this.#retryAfterMs);
    return Math.max(0, this.nextStartAt - now);
  }
}
