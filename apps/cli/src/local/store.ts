import type { ChildProcess } from 'node:child_process';
import { closeSync, mkdirSync, writeFileSync } from 'node:fs';
import type { Program } from './child.ts';
import { lockStore } from './lock.ts';
import type { Supervisor } from './supervisor.ts';

export interface Store extends Program {
  url: string;
}

/** Spawns the only server on `folder`. `spawn` must hand `lock` on, for the server to hold while it lives. */
export async function spawnStore(
  supervisor: Supervisor,
  folder: string,
  spawn: (lock: number) => Promise<ChildProcess>,
): Promise<ChildProcess> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lockFile = `${folder}.lock`;
  const lock = await lockStore(lockFile);
  try {
    const server = await spawn(lock);
    supervisor.guard(server);
    writeFileSync(lockFile, String(server.pid));
    return server;
  } finally {
    closeSync(lock);
  }
}
