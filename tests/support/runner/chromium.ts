import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findOnPath, unpackPackages } from '../../../apps/cli/src/local/programs.ts';

const NAMES = ['chromium', 'google-chrome', 'chromium-browser', 'Chromium', 'Google Chrome'];
const MAC_FOLDERS = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS`);
const ADVICE = 'Run `sudo apt-get install chromium` or install Google Chrome, or set CHROMIUM_PATH.';

/** The installed Chromium or Chrome, or else a script in `folder` that runs an unpacked one. */
export async function provideChromium(folder) {
  const installed = process.env.CHROMIUM_PATH || NAMES.flatMap((name) => findOnPath(name, MAC_FOLDERS))[0];
  if (installed) return installed;

  const { root, env } = await unpackPackages(['chromium'], ADVICE);
  const program = join(root, 'usr/lib/chromium/chromium');
  if (!existsSync(program)) throw new Error(`This distribution has no plain Chromium package. ${ADVICE}`);
  const script = join(folder, 'chromium');
  const command = `LD_LIBRARY_PATH='${env.LD_LIBRARY_PATH}' exec '${program}' "$@"`;
  writeFileSync(script, `#!/bin/sh\n${command}\n`, { mode: 0o755 });
  return script;
}
