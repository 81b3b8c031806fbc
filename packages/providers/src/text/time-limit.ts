import { createContext, Script } from 'node:vm';

const LIMIT_MS = 100;
/** After this long the caller gets its turn back, to let other work through. */
const SLICE_MS = 5;

// Liquid checks its own time limit only between tags, and one filter can run for minutes. V8 can stop anything.
const call = new Script('work()');
const context = createContext({});

/**
 * Renders the items from `from` on for a few milliseconds, and at least one. What fails, or takes too long,
 * gives its error. `render` may be stopped at any point, so it must change nothing.
 */
export function renderSome<Item, Rendered>(
  items: Item[],
  from: number,
  render: (item: Item) => Rendered,
): (Rendered | Error)[] {
  const results: (Rendered | Error)[] = [];
  context.work = () => {
    const until = performance.now() + SLICE_MS;
    do {
      try {
        results.push(render(items[from + results.length] as Item));
      } catch (error) {
        results.push(error as Error);
      }
    } while (from + results.length < items.length && performance.now() < until);
  };
  // The limit also trips when the whole process was paused, which a second try survives.
  for (let tries = 0; tries < 2 && results.length === 0; tries++) {
    try {
      call.runInContext(context, { timeout: LIMIT_MS });
    } catch {}
  }
  return results.length > 0 ? results : [new Error(`it takes longer than ${LIMIT_MS} ms`)];
}
