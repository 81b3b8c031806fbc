import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ConfigError } from '@pushmesh/runtime';
import { stopSignal } from '../stop-signal.ts';
import { startPlatform, type Platform, type PlatformOptions } from './platform.ts';

/**
 * Runs `work` on a platform that is thrown away afterwards, also on Ctrl-C. Its only settings are
 * `options.env`, so that it never writes to the stores that this shell may name.
 */
export async function withScratchPlatform<Result>(
  options: PlatformOptions,
  work: (platform: Platform) => Promise<Result>,
): Promise<Result> {
  const stopped = stopSignal();
  const folder = await mkdtemp(join(tmpdir(), 'pushmesh-'));
  let platform: Platform | undefined;
  try {
    platform = await startPlatform({
      ...options,
      env: { PORT: '0', PUSHMESH_DATA_DIR: folder, ...options.env },
    });
    const interrupted = stopped.then((signal) => Promise.reject(new ConfigError(`Stopped by ${signal}.`)));
    return await Promise.race([work(platform), interrupted]);
  } finally {
    await platform?.stop();
    await rm(folder, { recursive: true, force: true });
  }
}
