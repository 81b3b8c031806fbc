import { setMaxListeners } from 'node:events';

export interface Pumps<Source> {
  /** Resolves once the source's pump has nothing left to do. It never rejects. */
  wake(source: Source): Promise<void>;
  /** Ignores further wake-ups and waits for the running pumps. */
  stop(): Promise<void>;
}

/**
 * Runs at most one `pump` per source of work. A pump ends when it finds nothing to do, so a wake-up that
 * comes while it runs makes it run once more: the new work may have committed just after its last look.
 */
export function createPumps<Source>(options: {
  keyOf: (source: Source) => string;
  pump: (source: Source, stopping: AbortSignal) => Promise<void>;
  onError: (error: unknown, source: Source) => void;
}): Pumps<Source> {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const woken = new Set<string>();
  const running = new Map<string, Promise<void>>();

  async function run(key: string, source: Source) {
    while (woken.delete(key) && !stopping.signal.aborted) {
      await options.pump(source, stopping.signal).catch((error: unknown) => options.onError(error, source));
    }
    running.delete(key);
  }

  return {
    wake(source) {
      if (stopping.signal.aborted) return Promise.resolve();
      const key = options.keyOf(source);
      woken.add(key);
      const pumping = running.get(key) ?? run(key, source);
      running.set(key, pumping);
      return pumping;
    },
    async stop() {
      stopping.abort();
      await Promise.all(running.values());
    },
  };
}
