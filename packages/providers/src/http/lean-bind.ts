import { AsyncResource } from 'node:async_hooks';

/**
 * `node:http2` calls `AsyncResource#bind` for every request. In Node 24 that defines a deprecated accessor, which V8
 * puts in its old generation, where it keeps the finished stream alive: a sixth of what a push costs.
 * This replaces it, for the whole process, with one that only binds.
 */
export function useLeanBind(): void {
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
