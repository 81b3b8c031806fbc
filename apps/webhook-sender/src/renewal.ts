import { LEASE_MS } from '@pushmesh/store/db';

const RENEW_MS = LEASE_MS / 5;
/** A request can take 10 s, so one that starts this soon after a renewal still ends within the lease. */
const FRESH_MS = LEASE_MS / 3;

/** Renews a lease that was taken at `takenAt` until it is stopped. `renew` answers false for a lost lease. */
export function startRenewal(options: {
  takenAt: number;
  renew(): Promise<boolean>;
  onAnswer(kept: boolean): void;
  onError(error: unknown): void;
}) {
  let renewedAt = options.takenAt;
  let renewing = false;

  async function renew() {
    if (renewing) return;
    renewing = true;
    try {
      const askedAt = performance.now();
      const kept = await options.renew();
      if (kept) renewedAt = askedAt;
      options.onAnswer(kept);
    } catch (error) {
      options.onError(error);
    }
    renewing = false;
  }
  const timer = setInterval(() => void renew(), RENEW_MS);

  return {
    /** False in a process that was frozen, and so may have lost the lease, until it has renewed. */
    isFresh: (now: number) => now < renewedAt + FRESH_MS,
    stop: () => clearInterval(timer),
  };
}
