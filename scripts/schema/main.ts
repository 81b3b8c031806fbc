// What `npm run schema` runs: migrates a throwaway Postgres, and writes what is in it to prisma/schema.sql.
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { consoleReporter } from '../../apps/cli/src/local/console.ts';
import { localPostgres } from '../../apps/cli/src/local/postgres.ts';
import { Supervisor } from '../../apps/cli/src/local/supervisor.ts';
import { migrateDatabase } from '../../apps/cli/src/migrate.ts';
import { describeSchema, schemaFile } from './describe.ts';

const folder = await mkdtemp(join(tmpdir(), 'pushmesh-schema-'));
const supervisor = new Supervisor(consoleReporter);
try {
  const postgres = await localPostgres(supervisor, join(folder, 'postgres'), randomBytes(24).toString('hex'));
  await supervisor.start([postgres]);
  await migrateDatabase(postgres.url);
  const client = new pg.Client(postgres.url);
  await client.connect();
  const schema = await describeSchema(async (text) => (await client.query(text)).rows).finally(() =>
    client.end(),
  );
  await writeFile(schemaFile, schema);
  console.log(`Wrote ${schemaFile}`);
} finally {
  await supervisor.stop();
  await rm(folder, { recursive: true, force: true });
}
