import type { ChunkSource } from '@pushmesh/contracts';

/** The most devices that may be sent and not yet recorded, which is the most that a killed process repeats. */
const WINDOW = 5000;

/** No one app, provider or kind of send gets all of it, so that a stalled one cannot hold up the rest. */
const sharesOf = ({ appId, provider, bulk }: ChunkSource): [key: string, limit: number][] => [
  ['all', WINDOW],

  [`${bulk}`, WINDOW * 0.9],
  [`${provider} ${bulk}`, WINDOW * 0.8],
  [`${appId} ${provider} ${bulk}`, WINDOW * 0.7],
];

export interface Window {
  /** Waits for room, first come first served among those that fit. */
  take(source: ChunkSource, devices: number): Promise<void>;
  give(source: ChunkSource, devices: number): void;
}

export function createWindow(): Window {
  const used = new Map<string, number>();
  const waiting = new Set<{ source: ChunkSource; devices: number; resolve: () => void }>();

  function add(source: ChunkSource, devices: number) {
    for (const [key] of sharesOf(source)) {
      const total = (used.get(key) ?? 0) + devices;
      if (total > 0) used.set(key, total);
      else used.delete(key);
    }
  }

  function admit() {
    for (const waiter of waiting) {
      if (sharesOf(waiter.source).some(([key, limit]) => (used.get(key) ?? 0) + waiter.devices > limit))
        continue;
      waiting.delete(waiter);
      add(waiter.source, waiter.devices);
      waiter.resolve();
    }
  }

  return {
    take: (source, devices) =>
      new Promise((resolve) => {
        waiting.add({ source, devices, resolve });
        admit();
      }),
    give(source, devices) {
      add(source, -devices);
      admit();
    },
  };
}
