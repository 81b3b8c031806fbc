import { runner } from 'node-pg-migrate';

/** Applies the migrations that are missing and returns their names. Callers at once wait for each other. */
export async function migrate(databaseUrl: string, migrationsDir: string): Promise<string[]> {
  const applied = await runner({
    databaseUrl,
    dir: migrationsDir,
    direction: 'up',
    migrationsTable: 'migrations',
    advisoryLockMode: 'wait',
    singleTransaction: true,
    log: () => {},
  });
  return applied.map((migration) => migration.name);
}
