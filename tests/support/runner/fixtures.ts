import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import pg from 'pg';
import { localPostgres } from '../../../apps/cli/src/local/postgres.ts';
import { migrationsFolder } from '../../../apps/cli/src/paths.ts';
import { launchStack, superviseForTests } from '../processes.ts';
import { provideChromium } from './chromium.ts';

function once(make) {
  let made;
  return () => (made ??= make());
}

/** What the test files of one run have in common. Each part is started when a test first asks for it. */
export function createFixtures(folder) {
  const stores = superviseForTests('run');
  let shared;
  let databases = 0;

  const postgresUrl = once(async () => {
    const password = randomBytes(24).toString('hex');
    const postgres = await localPostgres(stores.supervisor, join(folder, 'postgres'), password);
    await stores.supervisor.start([postgres]);
    return postgres.url;
  });

  async function emptyDatabase() {
    const name = `test_${++databases}`;
    const client = new pg.Client(await postgresUrl());
    await client.connect();
    await client.query(`CREATE DATABASE ${name}`).finally(() => client.end());
    return new URL(name, await postgresUrl()).href;
  }

  async function database() {
    const url = await emptyDatabase();
    // Imported late: Prisma is slow to load, and many runs need no database.
    const { migrate } = await import('@pushmesh/store/db');
    await migrate(url, migrationsFolder);
    return url;
  }

  const sharedStack = once(async () => {
    shared = superviseForTests('shared');
    return launchStack(shared.supervisor, await database(), {
      env: { PUSHMESH_WEBHOOK_RETRY_SECONDS: '1,1,1,1,1' },
    });
  });

  const chromium = once(() => provideChromium(folder));

  return {
    provide: async (name) => ({ emptyDatabase, database, sharedStack, chromium })[name](),
    async stop() {
      try {
        await shared?.stop();
      } finally {
        await stores.stop();
      }
    },
  };
}
