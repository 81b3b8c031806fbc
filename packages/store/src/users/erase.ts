import { setTimeout as delay } from 'node:timers/promises';
import { asArray, type Database, type Queryable } from '../db/database.ts';
import { LONGEST_USE_MS } from '../db/watchdog.ts';
import { findUserDeviceIds } from '../devices/read.ts';

/**
 * Removes a user's devices and their events, and both from the sends and stored answers that name them.
 * False if nothing did. The devices go last, so that a call which fails halfway can be repeated.
 */
export async function eraseUser(db: Database, appId: string, userId: string): Promise<boolean> {
  const deviceIds = await findUserDeviceIds(db, appId, userId);
  const scrubbed =
    (await scrubAudiences(db, appId, userId, deviceIds)) + (await scrubAnswers(db, appId, userId, deviceIds));

  const deletedIds = await deleteDevices(db, appId, userId, []);
  if (deletedIds.length > 0) {
    // A receipt or an import that began before that commit still found the devices, and may yet write.
    await outwaitWriters(db);
    await deleteDevices(db, appId, userId, deletedIds);
  }
  return deletedIds.length + scrubbed > 0;
}

/** Deletes the user's devices with their events, and the events of `formerIds`. */
const deleteDevices = (db: Database, appId: string, userId: string, formerIds: string[]) =>
  db.$transaction(async (tx) => {
    const deleted = await tx.$queryRaw<{ id: string }[]>`
      DELETE FROM devices WHERE seq = ANY (ARRAY(
        SELECT seq FROM devices WHERE external_user_id = ${userId} AND app_id = ${appId}::uuid ORDER BY seq FOR UPDATE
      )) RETURNING id`;
    const ids = deleted.map(({ id }) => id);
    // A statement of its own, so that it also sees the events that the deletion has just made.
    await tx.$executeRaw`
      DELETE FROM events WHERE app_id = ${appId}::uuid AND device_id = ANY (${asArray([...ids, ...formerIds], 'uuid')})`;
    return ids;
  });

/** Waits for the transactions that are now writing devices or events. None of ours outlasts the deadline. */
async function outwaitWriters(db: Queryable): Promise<void> {
  const findWriters = async () => {
    const rows = await db.$queryRaw<{ id: string }[]>`
      SELECT virtualtransaction AS id FROM pg_locks
      WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND pid <> pg_backend_pid()
        AND relation IN ('devices'::regclass, 'events'::regclass) AND mode = 'RowExclusiveLock'`;
    return new Set(rows.map(({ id }) => id));
  };
  const deadline = performance.now() + LONGEST_USE_MS;
  let writers = await findWriters();
  while (writers.size > 0 && performance.now() < deadline) {
    await delay(10);
    writers = writers.intersection(await findWriters());
  }
}

/**
 * A notification keeps its audience until it is complete: while it is to be planned, or has chunks to send.
 * Those can be many and long, so they are searched as text before any is parsed.
 */
const scrubAudiences = (db: Queryable, appId: string, userId: string, deviceIds: string[]) => db.$executeRaw`
  WITH erased (kind, ids) AS (VALUES ('users', ${[userId]}::text[]), ('devices', ${deviceIds}::text[])),
  unfinished AS (
    SELECT id, audience::text FROM notifications WHERE plan_cursor >= 0 AND app_id = ${appId}::uuid
    UNION ALL SELECT id, audience::text FROM notifications
    WHERE id = ANY (ARRAY(SELECT DISTINCT notification_id FROM chunks WHERE state <> 'finished' AND app_id = ${appId}::uuid))
  ), naming AS (
    SELECT id, ids FROM notifications JOIN erased ON kind = audience ->> 'kind'
    WHERE (audience -> 'ids')::jsonb ?| ids AND id = ANY (ARRAY(
      SELECT id FROM unfinished WHERE audience LIKE ANY (${[userId, ...deviceIds].map(quotedPattern)}::text[])
    ))
    ORDER BY id FOR NO KEY UPDATE OF notifications
  )
  UPDATE notifications SET audience = jsonb_set(audience::jsonb, '{ids}', (audience -> 'ids')::jsonb - ids)::json
  FROM naming WHERE notifications.id = naming.id`;

/** Matches JSON that holds this string. Postgres and JavaScript escape the same characters, in the same way. */
const quotedPattern = (text: string) => `%${JSON.stringify(text).replace(/[\\%_]/g, '\\$&')}%`;

/** The answer to a send lists the ids that led to no subscribed device. Each id is one probe of the index. */
const scrubAnswers = (db: Queryable, appId: string, userId: string, deviceIds: string[]) => db.$executeRaw`
  WITH erased (field, ids) AS (
    VALUES ('invalid_external_user_ids', ${[userId]}::text[]), ('invalid_player_ids', ${deviceIds}::text[])
  )
  UPDATE idempotency_keys SET body = jsonb_set(body::jsonb, path, (body::jsonb #> path) - ids)::text
  FROM erased, LATERAL (SELECT ARRAY['errors', field] AS path) place
  WHERE (body::jsonb #> path) ?| ids AND key_hash = ANY (ARRAY(
    SELECT key_hash FROM erased, unnest(ids) AS id, LATERAL (
      SELECT key_hash FROM idempotency_keys WHERE app_id = ${appId}::uuid AND strpos(body, '"errors":') > 0
        AND body::jsonb -> 'errors' @> jsonb_build_object(field, ARRAY[id]) OFFSET 0
    ) naming
  ))`;
