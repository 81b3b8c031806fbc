import { findDueWork } from '../chunks/due.ts';
import type { Database } from '../db/database.ts';
import { compareMigrations } from '../db/open.ts';

/** What `pushmesh doctor` wants to know. It changes nothing. */
export async function inspectDatabase(db: Database) {
  const [server] = await db.$queryRaw<[{ version: number; durable: boolean }]>`
    SELECT current_setting('server_version_num')::int / 10000 AS version,
      current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off' AS durable`;
  const { missing, later } = await compareMigrations(db);
  const schemaFits = missing.length + later.length === 0;
  // Bulk may wait for its throttle, so only the rest shows whether a dispatcher is at work.
  const waiting = schemaFits ? (await findDueWork(db)).filter((job) => job.kind === 'plan' || !job.bulk) : [];
  const waitedSeconds = Math.max(0, ...waiting.map((job) => job.waitedSeconds));
  return { ...server, missing, later, waitedSeconds };
}
