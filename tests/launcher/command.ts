import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../apps/cli/src/paths.ts';
import { onCleanup, waitFor } from '../support/index.ts';

export const bin = join(packageRoot, 'bin/pushmesh.js');

/** Runs a program as a user would, and gathers all that it prints. */
export function runProgram(program, args, { env, cwd } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, PORT: '0', ...env } });
  const run = { child, output: '', ended: once(child, 'close').then(([code]) => code) };
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (run.output += text));
  onCleanup(() => child.kill() && run.ended);
  return run;
}

export const pushmesh = (args, env) => runProgram(process.execPath, [bin, ...args], { env });

export async function finished(run) {
  return { code: await run.ended, output: run.output };
}

/** Waits until the output matches, and fails with the output if the program ends first. */
export async function printed(run, pattern) {
  await waitFor(() => pattern.test(run.output) || run.child.exitCode !== null);
  expect(run.output).toMatch(pattern);
  return pattern.exec(run.output);
}

/** A process that has ended, but that nobody has waited for yet, does not count. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
