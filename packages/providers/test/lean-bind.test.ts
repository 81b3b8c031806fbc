import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import { useLeanBind } from '../src/http/lean-bind.ts';

const currentBind = () => Object.getOwnPropertyDescriptor(AsyncResource.prototype, 'bind');
const nodesBind = currentBind();
afterEach(() => void Object.defineProperty(AsyncResource.prototype, 'bind', nodesBind));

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
  const expected = observe();
  useLeanBind();
  // If this fails after an upgrade of Node, the replacement is no longer needed.
  expect(currentBind().value).not.toBe(nodesBind.value);
  const lean = observe();
  expect(lean).toEqual(expected);
  expect(lean[0]).toEqual({ context: 'bound', self: 'caller', args: [1, 2] });
});

test('a bind that adds no accessor is left alone', () => {
  function plainBind(fn) {
    return (...args) => this.runInAsyncScope(fn, undefined, ...args);
  }
  AsyncResource.prototype.bind = plainBind;
  useLeanBind();
  expect(currentBind().value).toBe(plainBind);
});
