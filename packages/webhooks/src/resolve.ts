import type { LookupAddress } from 'node:dns';
import { lookup, Resolver } from 'node:dns/promises';

export type Resolve = (hostname: string) => Promise<LookupAddress[]>;

const LOOPBACK = [
  { address: '127.0.0.1', family: 4 },
  { address: '::1', family: 6 },
];

/**
 * The system's lookup knows the hosts file and search domains, but runs on a few threads that the whole process
 * shares: two names with silent name servers would stall every other. So a name is first put to the name servers
 * directly, which holds no thread, and goes to the system only if they do not keep it waiting.
 */
export function createResolve(
  nameServers = new Resolver({ timeout: 1000, tries: 3 }),
  systemLookup: Resolve = (hostname) => lookup(hostname, { all: true }),
): Resolve {
  const ask = (hostname: string, type: 'A' | 'AAAA') =>
    nameServers.resolve(hostname, type).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ETIMEOUT') throw error;
    });

  async function resolve(hostname: string) {
    if (/(^|\.)localhost\.?$/.test(hostname)) return LOOPBACK;
    await Promise.all([ask(hostname, 'A'), ask(hostname, 'AAAA')]);
    return systemLookup(hostname);
  }

  // Connections that open together share one lookup.
  const running = new Map<string, Promise<LookupAddress[]>>();
  return (hostname) => {
    const shared = running.get(hostname) ?? resolve(hostname).finally(() => running.delete(hostname));
    running.set(hostname, shared);
    return shared;
  };
}
