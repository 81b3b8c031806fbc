import { ConfigError } from '@pushmesh/runtime';
import { migrationNames } from '../generated/migrations.ts';
import { connectDatabase, type Database } from './database.ts';
import { openVault, type Vault, type VaultSettings } from './vault.ts';

export interface Store {
  db: Database;
  vault: Vault;
}

/** The migrations of this release that the database has not had. */
export async function findMissingMigrations(db: Database): Promise<string[]> {
  const [{ exists }] = await db.$queryRaw<[{ exists: boolean }]>`
    SELECT to_regclass('migrations') IS NOT NULL AS exists`;
  const applied = exists ? await db.$queryRaw<{ name: string }[]>`SELECT name FROM migrations` : [];
  return migrationNames.filter((needed) => !applied.some(({ name }) => name === needed));
}

/** Connects a service, or says which setting keeps it from working. */
export async function openStore(
  settings: VaultSettings & {
    DATABASE_URL: string;
    PUSHMESH_DATABASE_POOL_SIZE: number;
  },
): Promise<Store> {
  const db = connectDatabase(settings.DATABASE_URL, settings.PUSHMESH_DATABASE_POOL_SIZE);
  const missing = await findMissingMigrations(db).catch((error: Error) => {
    throw new ConfigError(`DATABASE_URL: cannot connect. ${error.message.trim().split('\n').at(-1)}`);
  });
  if (missing.length === migrationNames.length)
    throw new ConfigError('DATABASE_URL: the database is empty. Run `pushmesh migrate`.');
  if (missing.length > 0)
    throw new ConfigError(
      `DATABASE_URL: the database is from an older release, and lacks the migrations ${missing.join(', ')}. ` +
        'Follow the upgrade steps in the changelog, which run `pushmesh migrate`.',
    );
  return { db, vault: await openVault(db, settings) };
}
