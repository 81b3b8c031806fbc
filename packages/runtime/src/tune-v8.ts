import { executionAsyncResource } from 'node:async_hooks';
import { setFlagsFromString } from 'node:v8';

const keptAlive: object[] = [];

/** Suits V8 to a service that lives long, and is calm and busy by turns. */
export function tuneV8(heapGrowthPercent: number): void {
  // On a machine with much memory, V8 would let the heap grow fourfold between collections.
  setFlagsFromString(`--heap-growing-percent=${heapGrowthPercent}`);
  // Under load, requests survive one young collection. V8 would then allocate them all in the old generation.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // V8 would collect the young generation when it is only four fifths full.
  setFlagsFromString('--no-minor-gc-task');
  // After some seconds of calm V8 would shrink the heap and drop compiled code, and the next burst would start cold.
  setFlagsFromString('--memory-reducer-gc-count=0');
  // Node makes an object for each `process.nextTick`, which streams call all the time. If a full collection finds
  // none alive, V8 forgets their shape, and every later call is six times slower. So one is kept.
  process.nextTick(() => keptAlive.push(executionAsyncResource()));
}
