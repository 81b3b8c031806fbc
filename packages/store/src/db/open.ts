import { ConfigError } from '@pushmesh/runtime';
import { connectDatabase, type Database } from './database.ts';
import { openVault, type Vault, type VaultSettings } from './vault.ts';

export interface Store {
  db: Database;
  vault: Vault;
}

/** Connects a service, or says which setting keeps it from working. */
export async function openStore(
  settings: VaultSettings & {
    DATABASE_URL: string;
    PUSHMESH_DATABASE_POOL_SIZE: number;
  },
): Promise<Store> {
  const db = connectDatabase(settings.DATABASE_URL, settings.PUSHMESH_DATABASE_POOL_SIZE);
  const [schema] = await db.$queryRaw<{ migrated: boolean }[]>`
    SELECT to_regclass('vault') IS NOT NULL AS migrated`.catch((error: Error) => {
    throw new ConfigError(`DATABASE_URL: cannot connect. ${error.message.trim().split('\n').at(-1)}`);
  });
  if (!schema?.migrated)
    throw new ConfigError('DATABASE_URL: the database is empty. Run `pushmesh migrate`.');
  return { db, vault: await openVault(db, settings) };
}
