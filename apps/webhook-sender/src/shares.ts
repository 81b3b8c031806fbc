/**
 * What one process holds is bounded, and those that hang cannot take it from those that answer: the two kinds
 * share separate budgets of requests, and the last places for endpoints are kept for the ones in good standing.
 */
const REQUESTS = { answering: 512, silent: 256 };
const PLACES = { failing: 200, unknown: 400, good: 500 };

/** A larger body counts as several requests. */
const BYTES_PER_REQUEST = 64 * 1024;

export const weightOf = (body: Buffer) => Math.ceil(body.length / BYTES_PER_REQUEST);

/** The endpoints that this process is working on. */
export class Shares {
  #members = { answering: new Set<string>(), silent: new Set<string>() };

  hasPlace(reputation: keyof typeof PLACES): boolean {
    return this.#members.answering.size + this.#members.silent.size < PLACES[reputation];
  }

  enter(endpointId: string, kind: keyof typeof REQUESTS): void {
    if (this.#members[kind].has(endpointId)) return;
    this.leave(endpointId);
    this.#members[kind].add(endpointId);
  }

  leave(endpointId: string): void {
    this.#members.answering.delete(endpointId);
    this.#members.silent.delete(endpointId);
  }

  /** The weight that the endpoint may have in flight: never less than one request. */
  shareOf(endpointId: string): number {
    const kind = this.#members.answering.has(endpointId) ? 'answering' : 'silent';
    return Math.ceil(REQUESTS[kind] / this.#members[kind].size);
  }
}
