import { ConfigError } from '@pushmesh/runtime';
import { migrate } from '@pushmesh/store/db';
import { migrationsFolder } from './paths.ts';

export async function migrateDatabase(databaseUrl: string): Promise<void> {
  try {
    await migrate(databaseUrl, migrationsFolder);
  } catch (error) {
    const { host, pathname } = new URL(databaseUrl);
    // A host with several addresses fails with a code and no message.
    const { message, code } = error as NodeJS.ErrnoException;
    throw new ConfigError(
      `Could not migrate the database at ${host}${pathname} (DATABASE_URL): ${message || code}`,
    );
  }
}
