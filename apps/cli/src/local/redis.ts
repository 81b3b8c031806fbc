import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort, LOOPBACK } from './ports.ts';
import { findOnPath, unpackPackages } from './programs.ts';
import { spawnStore, type Store } from './store.ts';
import type { Supervisor } from './supervisor.ts';

const ADVICE = 'Run `sudo apt-get install redis-server` or `brew install redis`, or set REDIS_URL.';

export async function findRedis() {
  const [installed] = findOnPath('redis-server', ['/opt/homebrew/bin']);
  if (installed) return { path: installed, env: {} };
  const { root, env } = await unpackPackages(['redis-server', 'redis-tools'], ADVICE);
  return { path: join(root, 'usr/bin/redis-server'), env };
}

/** A Redis on loopback that keeps its data in `folder`. */
export async function localRedis(supervisor: Supervisor, folder: string): Promise<Store> {
  const { path, env } = await findRedis();
  const port = await freePort();
  const password = randomBytes(24).toString('hex');
  // In a file, since any user can read a command line.
  const settings = [
    `bind ${LOOPBACK}`,
    `port ${port}`,
    `requirepass ${password}`,
    'maxmemory-policy noeviction',
    'appendonly yes',
    'save ""',
  ];
  return {
    name: 'redis',
    url: `redis://:${password}@${LOOPBACK}:${port}`,
    readyLine: /Ready to accept connections/,
    spawn: () =>
      spawnStore(supervisor, folder, async (lock) => {
        await writeFile(join(folder, 'redis.conf'), settings.join('\n'), { mode: 0o600 });
        return spawn(path, ['./redis.conf'], {
          cwd: folder,
          env: { ...env, LC_ALL: 'C' },
          detached: true,
          stdio: ['ignore', 'pipe', 'pipe', lock],
        });
      }),
  };
}
