import { createContext, Script } from 'node:vm';

/** How long a slice may hold the event loop. An item that has started is always finished. */
const SLICE_MS = 3;
/** The caller has work to do for each result, so a slice is bounded in number too. */
const SLICE_ITEMS = 200;
/** An item of ordinary text takes a tenth of this. */
const FREE_MS_PER_ITEM = 0.25;
/** An app then waits this many times as long as its excess, so costly texts get a fifth of the thread. */
const REST_FACTOR = 4;
const BACKSTOP_MS = 100;

/** An item hit the time limit, which means that it did work that `Budget` does not count. */
export class Timeout extends Error {}

const call = new Script('work()');
const context = createContext({});

/** The work for one item. */
type Task = () => unknown;

/** Fills `results` until it is time to stop. V8 can stop any code, also a filter that would run for minutes. */
function runSlice(tasks: Task[], until: number): unknown[] {
  const results: unknown[] = [];
  context.work = () => {
    do {
      try {
        results.push((tasks[results.length] as Task)());
      } catch (error) {
        results.push(error);
      }
    } while (results.length < tasks.length && performance.now() < until);
  };
  // A second try survives a long garbage collection.
  for (let tries = 0, timeout = BACKSTOP_MS; tries < 2 && results.length === 0;) {
    const workedMs = stopwatch();
    try {
      call.runInContext(context, { timeout });
    } catch {}
    // The timeout is in wall time. A try for which a busy machine left little CPU does not count, and gets longer.
    if (workedMs() < BACKSTOP_MS * 0.8) timeout *= 2;
    else tries++;
  }
  return results.length > 0 ? results : [new Timeout(`it takes longer than ${BACKSTOP_MS} ms`)];
}

/** A caller's next items. It is answered as soon as some of them are done. */
interface Job {
  tasks: Task[];
  resolve(results: unknown[]): void;
}

/** The jobs that wait, by app, in the order of the apps' turns. */
const waiting = new Map<string, Job[]>();
const resting = new Set<string>();
let isScheduled = false;

const nextInTurn = () => [...waiting].find(([appId]) => !resting.has(appId));

function schedule() {
  if (isScheduled || !nextInTurn()) return;
  isScheduled = true;
  setImmediate(runTurn);
}

/**
 * The lesser of wall time and CPU time. Wall time also runs while the process is paused, and CPU time counts
 * all its threads.
 */
function stopwatch(): () => number {
  const [wall, cpu] = [performance.now(), process.cpuUsage()];
  return () => {
    const { user, system } = process.cpuUsage(cpu);
    return Math.min(performance.now() - wall, (user + system) / 1000);
  };
}

function rest(appId: string, ms: number) {
  resting.add(appId);
  setTimeout(() => {
    resting.delete(appId);
    schedule();
  }, ms);
}

/**
 * Runs one slice, removes the jobs that it has answered, and says how many items it did. Small jobs share a
 * slice, because V8's time limit starts a thread, which costs more than most texts.
 */
function runJobs(jobs: Job[], until: number): number {
  const tasks = jobs.values().flatMap((job) => job.tasks);
  const results = runSlice(tasks.take(SLICE_ITEMS).toArray(), until);
  const done = results.length;
  while (results.length > 0) {
    const job = jobs.shift() as Job;
    job.resolve(results.splice(0, job.tasks.length));
  }
  return done;
}

function runTurn() {
  const until = performance.now() + SLICE_MS;
  for (let next = nextInTurn(); next && performance.now() < until; next = nextInTurn()) {
    const [appId, jobs] = next;
    const elapsedMs = stopwatch();
    const items = runJobs(jobs, until);
    waiting.delete(appId);
    if (jobs.length > 0) waiting.set(appId, jobs);
    const excessMs = elapsedMs() - items * FREE_MS_PER_ITEM;
    if (excessMs > 1) rest(appId, excessMs * REST_FACTOR);
  }
  isScheduled = false;
  schedule();
}

/**
 * Maps the items a few milliseconds at a time, and yields each slice of results. An item that throws gives
 * its error as its result. Apps are served round-robin, so an app gains nothing by running many of these at
 * once. `run` may be interrupted at any point and called again.
 */
export async function* inTurns<Item, Result>(appId: string, items: Item[], run: (item: Item) => Result) {
  for (let done = 0; done < items.length;) {
    const next = items.slice(done, done + SLICE_ITEMS);
    const results = await new Promise<unknown[]>((resolve) => {
      const jobs = waiting.get(appId) ?? [];
      jobs.push({ tasks: next.map((item) => () => run(item)), resolve });
      waiting.set(appId, jobs);
      schedule();
    });
    done += results.length;
    yield results.map((result, index) => ({ item: next[index] as Item, result: result as Result | Error }));
  }
}
