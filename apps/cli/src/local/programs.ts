import { execFile } from 'node:child_process';
import { existsSync, globSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { ConfigError } from '@pushmesh/runtime';

export const run = promisify(execFile);

export const isRoot = process.getuid?.() === 0;

// Root's cache is not in its home, which the Postgres user cannot enter.
const cacheFolder = isRoot
  ? '/var/cache/pushmesh'
  : join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'pushmesh');

export const findOnPath = (name: string, moreFolders: string[] = []): string[] =>
  [...(process.env.PATH ?? '').split(delimiter), ...moreFolders]
    .map((folder) => join(folder, name))
    .filter((path) => existsSync(path));

export interface Unpacked {
  root: string;
  /** What its programs need to find their libraries. */
  env: { LD_LIBRARY_PATH: string };
}

/**
 * The distribution's own packages, unpacked into a cache folder with whatever they need that the machine
 * lacks. That takes no root and installs no system service. `advice` is the way out where it cannot be done.
 */
export async function unpackPackages(packages: [string, ...string[]], advice: string): Promise<Unpacked> {
  const [name] = packages;
  const root = join(cacheFolder, name);
  if (!existsSync(root)) {
    if (findOnPath('apt-get').length === 0) throw new ConfigError(`${name} is not installed. ${advice}`);
    process.stderr.write(`${name} is not installed: unpacking the distribution's package into ${root}\n`);
    await download(packages, root).catch((error: Error) => {
      // Another process may have finished the same job first.
      if (!existsSync(root))
        throw new ConfigError(`${error.message.trim()}\nCould not get ${name}. ${advice}`);
    });
  }
  const libraries = globSync('{usr/,}lib/*-linux-gnu{,/pulseaudio}', { cwd: root });
  return { root, env: { LD_LIBRARY_PATH: libraries.map((folder) => join(root, folder)).join(delimiter) } };
}

async function download(packages: string[], root: string) {
  await mkdir(cacheFolder, { recursive: true });
  await chmod(cacheFolder, 0o755);
  const work = await mkdtemp(`${root}-`);
  try {
    // A fresh machine has no package lists, and only root may write the system's.
    const options = [`Dir::State::Lists=${work}/lists`, `Dir::Cache=${work}`, 'Debug::NoLocking=1'];
    const apt = (...args: string[]) =>
      run('apt-get', ['-qq', ...options.flatMap((option) => ['-o', option]), ...args]);
    for (const folder of ['lists', 'archives'])
      await mkdir(join(work, folder, 'partial'), { recursive: true });
    await apt('update');
    await apt('install', '--download-only', '--reinstall', '--no-install-recommends', ...packages);
    for (const archive of globSync('archives/*.deb', { cwd: work }))
      await run('dpkg', ['-x', archive, 'files'], { cwd: work });
    await rename(join(work, 'files'), root);
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}
