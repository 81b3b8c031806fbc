/**
 * Requests in flight. Endpoints whose last attempt failed, or has not ended yet, cannot use up the others'
 * budget.
 */
const REQUEST_BUDGETS = { succeeding: 512, unproven: 256 };
type Budget = keyof typeof REQUEST_BUDGETS;

/**
 * An endpoint is started only while the process works on fewer than this, so healthy ones get the last
 * places.
 */
const MAX_ENDPOINTS = { failing: 200, unknown: 400, healthy: 500 };
export type EndpointHealth = keyof typeof MAX_ENDPOINTS;

/** A larger body counts as several requests. */
const BYTES_PER_REQUEST = 64 * 1024;

export const weightOf = (body: Buffer) => Math.ceil(body.length / BYTES_PER_REQUEST);

/** Divides what one process can have in flight among the endpoints that it is working on. */
export class Capacity {
  #members = { succeeding: new Set<string>(), unproven: new Set<string>() };

  hasRoomFor(health: EndpointHealth): boolean {
    return this.#members.succeeding.size + this.#members.unproven.size < MAX_ENDPOINTS[health];
  }

  assign(endpointId: string, budget: Budget): void {
    if (this.#members[budget].has(endpointId)) return;
    this.remove(endpointId);
    this.#members[budget].add(endpointId);
  }

  remove(endpointId: string): void {
    this.#members.succeeding.delete(endpointId);
    this.#members.unproven.delete(endpointId);
  }

  /** The weight that the endpoint may have in flight: never less than one request. */
  maxWeightOf(endpointId: string): number {
    const budget = this.#members.succeeding.has(endpointId) ? 'succeeding' : 'unproven';
    return Math.ceil(REQUEST_BUDGETS[budget] / this.#members[budget].size);
  }
}
