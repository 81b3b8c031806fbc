import { AsyncResource } from 'node:async_hooks';

/**
 * Node 24 gives every bound function a deprecated `asyncResource` accessor. V8 allocates accessors in its old
 * generation, so whatever the function refers to stays in memory until the next full collection.
 */
function bindKeepsGarbageAlive(): boolean {
  const bound = new AsyncResource('probe').bind(() => {});
  return Object.getOwnPropertyDescriptor(bound, 'asyncResource')?.get !== undefined;
}

/**
 * `node:http2` calls `AsyncResource#bind` for every request, and keeping the finished streams alive is a sixth of
 * what a push costs. Where Node does that, this replaces `bind`, for the whole process, with one that only binds.
 * Delete this file once the oldest supported Node is 26.
 */
export function useLeanBind(): void {
  if (!bindKeepsGarbageAlive()) return;
  AsyncResource.prototype.bind = function (
    this: AsyncResource,
    fn: (...args: unknown[]) => unknown,
    thisArg?: unknown,
  ) {
    const run = (self: unknown, args: unknown[]) => this.runInAsyncScope(fn, thisArg ?? self, ...args);
    return function (this: unknown, ...args: unknown[]) {
      return run(this, args);
    };
  } as AsyncResource['bind'];
}
