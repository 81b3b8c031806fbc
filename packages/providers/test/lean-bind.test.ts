import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import { useLeanBind } from '../src/http/lean-bind.ts';

test("a lean bound function gets the context, `this` and arguments that Node's own gives", () => {
  const storage = new AsyncLocalStorage();
  function report(...args) {
    return { context: storage.getStore(), self: this.name, args };
  }
  function observe() {
    const resource = storage.run('bound', () => new AsyncResource('test'));
    const caller = {
      name: 'caller',
      free: resource.bind(report),
      fixed: resource.bind(report, { name: 'given' }),
    };
    return storage.run('later', () => [caller.free(1, 2), caller.fixed(3)]);
  }
  const own = Object.getOwnPropertyDescriptor(AsyncResource.prototype, 'bind');
  const expected = observe();
  useLeanBind();
  const lean = observe();
  Object.defineProperty(AsyncResource.prototype, 'bind', own);
  expect(lean).toEqual(expected);
  expect(lean[0]).toEqual({ context: 'bound', self: 'caller', args: [1, 2] });
});
