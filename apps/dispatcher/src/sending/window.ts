import type { ChunkSource } from '@pushmesh/contracts';

/** The most devices that may be sent and not yet recorded, which is the most that a killed process repeats. */
const WINDOW = 5000;

/** The rest is always there for small sends. */
const BULK_WINDOW = 4500;
/** A source grows only to this share of what the others leave, so stalled ones cannot take it all between them. */
const SHARE = 0.7;

const keyOf = ({ appId, provider, bulk }: ChunkSource) => `${appId} ${provider} ${bulk}`;

export interface Window {
  /** Waits for room, first come first served among those that fit. */
  take(source: ChunkSource, devices: number): Promise<void>;
  give(source: ChunkSource, devices: number): void;
}

export function createWindow(): Window {
  const usedBySource = new Map<string, number>();
  const used = { all: 0, bulk: 0 };
  const waiting = new Set<{ source: ChunkSource; devices: number; resolve: () => void }>();

  function add(source: ChunkSource, devices: number) {
    const total = (usedBySource.get(keyOf(source)) ?? 0) + devices;
    if (total > 0) usedBySource.set(keyOf(source), total);
    else usedBySource.delete(keyOf(source));
    used.all += devices;
    if (source.bulk) used.bulk += devices;
  }

  function fits(source: ChunkSource, devices: number) {
    const free = Math.min(WINDOW - used.all, source.bulk ? BULK_WINDOW - used.bulk : Infinity);
    const own = usedBySource.get(keyOf(source)) ?? 0;
    return devices <= free && (own === 0 || own + devices <= SHARE * (free + own));
  }

  function admit() {
    for (const waiter of waiting) {
      if (!fits(waiter.source, waiter.devices)) continue;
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
