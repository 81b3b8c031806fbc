import type { Queryable } from '../db/database.ts';
import type { Alias } from './user.ts';

/** Takes a user's aliases and devices out of the sends and stored answers that name them. Returns how many did. */
export async function scrubSends(db: Queryable, appId: string, aliases: Alias[], deviceIds: string[]) {
  const externalIds = aliases.flatMap(({ label, value }) => (label === 'external_id' ? value : []));
  return (
    (await scrubAudiences(db, appId, externalIds, deviceIds)) +
    (await scrubAnswers(db, appId, externalIds, deviceIds))
  );
}

/**
 * A notification keeps its audience until it is complete: while it is to be planned, or has chunks to send.
 * Those can be many and long, so they are searched as text before any is parsed.
 */
const scrubAudiences = (
  db: Queryable,
  appId: string,
  userIds: string[],
  deviceIds: string[],
) => db.$executeRaw`
  WITH erased (kind, ids) AS (VALUES ('users', ${userIds}::text[]), ('devices', ${deviceIds}::text[])),
  unfinished AS (
    SELECT id, audience::text FROM notifications WHERE plan_cursor >= 0 AND app_id = ${appId}::uuid
    UNION ALL SELECT id, audience::text FROM notifications
    WHERE id = ANY (ARRAY(SELECT DISTINCT notification_id FROM chunks WHERE state <> 'finished' AND app_id = ${appId}::uuid))
  ), naming AS (
    SELECT id, ids FROM notifications JOIN erased ON kind = audience ->> 'kind'
    WHERE (audience -> 'ids')::jsonb ?| ids AND id = ANY (ARRAY(
      SELECT id FROM unfinished WHERE audience LIKE ANY (${[...userIds, ...deviceIds].map(quotedPattern)}::text[])
    ))
    ORDER BY id FOR NO KEY UPDATE OF notifications
  )
  UPDATE notifications SET audience = jsonb_set(audience::jsonb, '{ids}', (audience -> 'ids')::jsonb - ids)::json
  FROM naming WHERE notifications.id = naming.id`;

/** Matches JSON that holds this string. Postgres and JavaScript escape the same characters, in the same way. */
const quotedPattern = (text: string) => `%${JSON.stringify(text).replace(/[\\%_]/g, '\\$&')}%`;

/** The answer to a send lists the ids that led to no subscribed device. Each id is one probe of the index. */
const scrubAnswers = (db: Queryable, appId: string, userIds: string[], deviceIds: string[]) => db.$executeRaw`
  WITH erased (field, ids) AS (
    VALUES ('invalid_external_user_ids', ${userIds}::text[]), ('invalid_player_ids', ${deviceIds}::text[])
  )
  UPDATE idempotency_keys SET body = jsonb_set(body::jsonb, path, (body::jsonb #> path) - ids)::text
  FROM erased, LATERAL (SELECT ARRAY['errors', field] AS path) place
  WHERE (body::jsonb #> path) ?| ids AND key_hash = ANY (ARRAY(
    SELECT key_hash FROM erased, unnest(ids) AS id, LATERAL (
      SELECT key_hash FROM idempotency_keys WHERE app_id = ${appId}::uuid AND strpos(body, '"errors":') > 0
        AND body::jsonb -> 'errors' @> jsonb_build_object(field, ARRAY[id]) OFFSET 0
    ) naming
  ))`;
