import { globSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ConfigError } from '@pushmesh/runtime';
import { findOnPath, isRoot, run, unpackPackages } from './programs.ts';

const OLDEST_VERSION = 15;
const ADVICE = 'Run `sudo apt-get install postgresql` or `brew install postgresql@17`, or set DATABASE_URL.';

export interface PostgresInstall {
  binFolder: string;
  /** How to spawn its programs. */
  options: { cwd: string; env: NodeJS.ProcessEnv; uid?: number; gid?: number };
}

/** Postgres refuses to run as root. */
async function postgresUser() {
  if (!isRoot) return {};
  if (process.platform !== 'linux')
    throw new ConfigError('Run this as an ordinary user, or set DATABASE_URL.');
  const id = async (flag: string) =>
    Number((await run('id', [flag, 'postgres']).catch(() => run('id', [flag, 'nobody']))).stdout);
  return { uid: await id('-u'), gid: await id('-g') };
}

/** Finds a Postgres that is new enough or, given the major version that wrote the data, just that one. */
export async function findPostgres(dataVersion?: number): Promise<PostgresInstall> {
  const user = await postgresUser();

  async function firstThatFits(initdbs: string[], env: NodeJS.ProcessEnv) {
    const options = { ...user, cwd: '/', env: { ...env, PATH: process.env.PATH, LC_ALL: 'C' } };
    for (const initdb of initdbs) {
      const binFolder = dirname(realpathSync(initdb));
      const { stdout } = await run(join(binFolder, 'postgres'), ['--version'], options).catch(() => ({
        stdout: '',
      }));
      const version = Number(/\d+/.exec(stdout)?.[0]);
      if (dataVersion ? version === dataVersion : version >= OLDEST_VERSION) return { binFolder, options };
    }
    return undefined;
  }

  const usualFolders = globSync([
    '/usr/lib/postgresql/*/bin',
    '/usr/pgsql-*/bin',
    '/{opt/homebrew,usr/local}/opt/postgresql*/bin',
  ]);
  const installed = await firstThatFits(findOnPath('initdb', usualFolders), {});
  if (installed) return installed;

  const { root, env } = await unpackPackages(['postgresql'], ADVICE);
  const initdbs = globSync('usr/lib/postgresql/*/bin/initdb', { cwd: root }).map((path) => join(root, path));
  const unpacked = await firstThatFits(initdbs, env);
  if (unpacked) return unpacked;
  throw new ConfigError(
    dataVersion
      ? `The data folder was written by Postgres ${dataVersion}, which is not installed. Install that version.`
      : `Postgres ${OLDEST_VERSION} or later is needed. Install it (https://www.postgresql.org/download/), or set DATABASE_URL.`,
  );
}
