import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { launch } from '../bin/bootstrap.js';

const folder = new URL('../bench/', import.meta.url);
const changedAt = (path) => statSync(new URL(path, folder), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  console.error('Installing the peers…');
  const options = ['--prefix=.', '--ignore-scripts', '--no-audit', '--no-fund'];
  if (spawnSync('npm', ['ci', ...options], { cwd: folder, stdio: ['ignore', 2, 2] }).status !== 0)
    process.exit(1);
}
await launch('bench/src/main.ts');
