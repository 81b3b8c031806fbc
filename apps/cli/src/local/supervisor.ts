import { spawn, type ChildProcess } from 'node:child_process';
import type { Writable } from 'node:stream';
import { Child, type Program, type Reporter } from './child.ts';

// Reads lists of process ids until every writer is gone, then stops those of the last list.
const WATCHDOG = 'while read line; do ids=$line; done; [ -z "$ids" ] || kill -INT $ids';

/** Runs processes in stages and stops them in the opposite order. None of them outlives this process for long. */
export class Supervisor {
  /**
   * A service stops by itself when this process is killed, but a store does not, so a watchdog stops the
   * stores when this pipe closes. The services hold it open too, and so can drain first.
   */
  readonly lifeline: Writable;
  #reporter: Reporter;
  #stages: Child[][] = [];
  #guarded = new Set<number | undefined>();

  constructor(reporter: Reporter) {
    this.#reporter = reporter;
    const watchdog = spawn('sh', ['-c', WATCHDOG], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
    watchdog.unref();
    this.lifeline = watchdog.stdin;
  }

  get children(): Child[] {
    return this.#stages.flat();
  }

  async start(programs: Program[]): Promise<void> {
    const stage = programs.map((program) => new Child(program, this.#reporter));
    this.#stages.push(stage);
    await Promise.all(stage.map((child) => child.start()));
  }

  /** Has the watchdog stop this store if the supervisor cannot. */
  guard(store: ChildProcess): void {
    const announce = () => {
      if (this.lifeline.writable) this.lifeline.write(`${[...this.#guarded].join(' ')}\n`);
    };
    this.#guarded.add(store.pid);
    announce();
    store.on('exit', () => {
      this.#guarded.delete(store.pid);
      announce();
    });
  }

  async stop(): Promise<void> {
    for (const stage of this.#stages.toReversed()) await Promise.all(stage.map((child) => child.stop()));
    this.lifeline.end();
  }
}
