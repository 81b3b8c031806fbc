-- Segments by reference.

ALTER TABLE segments
  ADD description text,
  ADD updated_at timestamptz(3) NOT NULL DEFAULT now();
UPDATE segments SET updated_at = created_at;

-- Finds what refers to a segment. The references themselves are in each holder's `target`.
CREATE TABLE segment_uses (
  segment_id uuid NOT NULL REFERENCES segments ON DELETE CASCADE,
  kind text NOT NULL,
  holder_id uuid NOT NULL,
  PRIMARY KEY (holder_id, segment_id)
);
CREATE INDEX ON segment_uses (segment_id);

-- Turns a list of names into references. `copied` is the one rule that the release made of all of them.
-- What no existing segment accounts for in it stays, under the first name whose segment is gone.
CREATE FUNCTION pg_temp.segment_refs(app uuid, names jsonb, copied jsonb) RETURNS jsonb LANGUAGE sql AS $$
  WITH named AS (
    SELECT given.name, place, id, rule,
      id IS NULL
        AND given.name !~ '^(All|Subscribed Users|Total Subscriptions)$'
        AND given.name !~ '^(Active|Inactive|Engaged) (Users|Subscriptions)$' AS gone
    FROM jsonb_array_elements_text(nullif(names, 'null')) WITH ORDINALITY AS given (name, place)
    LEFT JOIN segments ON app_id = app AND segments.name = given.name
  ), unaccounted (conditions) AS (
    SELECT jsonb_array_elements(copied)
    EXCEPT ALL
    SELECT jsonb_array_elements(rule) FROM (SELECT DISTINCT id, rule FROM named) existing
  )
  SELECT jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
    'name', name,
    'id', id,
    'copiedRule', CASE WHEN gone AND copied IS NOT NULL THEN (
      SELECT coalesce(jsonb_agg(conditions), '[]') FROM unaccounted
      WHERE place = (SELECT min(place) FROM named WHERE gone)
    ) END
  )) ORDER BY place)
  FROM named
$$;

CREATE FUNCTION pg_temp.with_segment_refs(app uuid, target jsonb, audience jsonb) RETURNS json
LANGUAGE sql AS $$
  SELECT (target - 'included_segments' - 'excluded_segments' || jsonb_strip_nulls(jsonb_build_object(
    'included_segments', pg_temp.segment_refs(app, target -> 'included_segments', audience -> 'include'),
    'excluded_segments', pg_temp.segment_refs(app, target -> 'excluded_segments', audience -> 'exclude')
  )))::json
$$;

UPDATE notifications SET target = pg_temp.with_segment_refs(app_id, target::jsonb, audience::jsonb)
WHERE target ->> 'target' = 'segments';

UPDATE inapp_messages SET target = pg_temp.with_segment_refs(app_id, target::jsonb, audience::jsonb);
ALTER TABLE inapp_messages DROP audience;

INSERT INTO segment_uses (segment_id, kind, holder_id)
SELECT DISTINCT (segment_id #>> '{}')::uuid, kind, id
FROM (
  SELECT 'notification' AS kind, id, target FROM notifications
  WHERE plan_cursor = 0 AND send_after > created_at
  UNION ALL
  SELECT 'in_app_message', id, target FROM inapp_messages WHERE deleted_at IS NULL
) holders, jsonb_path_query(target::jsonb, '$.*[*].id') AS segment_id;

DROP FUNCTION pg_temp.with_segment_refs, pg_temp.segment_refs;

-- A push that waits is checked again only on a device that has left its user, and the release did not record a
-- login as somebody else. This fires the trigger `count_updated` on devices, which finds no difference.
WITH to_users AS MATERIALIZED (
  SELECT id, audience -> 'ids' AS ids FROM notifications WHERE audience ->> 'kind' = 'users'
), waiting AS (
  SELECT notification_id, unnest(device_seqs) AS seq FROM chunks
  WHERE state <> 'finished' AND notification_id IN (SELECT id FROM to_users)
), named AS MATERIALIZED (
  SELECT id AS notification_id, json_array_elements_text(ids) AS external_user_id FROM to_users
)
UPDATE devices SET left_user_at = now()
FROM waiting
WHERE devices.seq = waiting.seq AND NOT EXISTS (
  SELECT FROM named
  WHERE named.notification_id = waiting.notification_id AND named.external_user_id = devices.external_user_id
);

-- A send's options become one value, under the names that the API has for them, and its user ids become aliases.
-- Unlike an UPDATE, ALTER TYPE leaves no dead rows and fires no trigger.
ALTER TABLE notifications RENAME ttl_seconds TO options;
ALTER TABLE notifications
  ALTER options TYPE jsonb USING jsonb_strip_nulls(jsonb_build_object(
    'ttl', options,
    'delayed_option', CASE WHEN local_time_seconds IS NOT NULL THEN 'timezone' END,
    'delivery_time_of_day', time '00:00' + local_time_seconds * interval '1 s',
    'throttle_rate_per_minute', throttle_per_minute,
    'enable_frequency_cap', capped
  )),
  ALTER audience TYPE json USING CASE
    WHEN audience ->> 'kind' = 'users' THEN (
      audience::jsonb - 'ids'
      || jsonb_build_object('aliases', jsonb_build_object('external_id', audience -> 'ids'))
    )::json
    ELSE audience
  END;
ALTER TABLE notifications DROP local_time_seconds, DROP throttle_per_minute, DROP capped;

-- The pushes that count towards a frequency cap, as [{notification, device, at}]: an id, the `seq` of the device
-- that it went to, and Unix seconds. Each push rewrites its row, so the pages keep room for that.
CREATE TABLE user_frequency_counts (
  user_id uuid PRIMARY KEY REFERENCES users ON DELETE CASCADE,
  pushes jsonb NOT NULL
) WITH (fillfactor = 70);

-- The same for a device that has no user.
CREATE TABLE device_frequency_counts (
  device_seq bigint PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
  pushes jsonb NOT NULL
) WITH (fillfactor = 70);

CREATE TEMP VIEW counted_pushes AS
SELECT user_id, seq, jsonb_build_object('notification', key, 'device', seq, 'at', value) AS push
FROM frequency_counts JOIN devices ON seq = device_seq, jsonb_each(pushes);

INSERT INTO user_frequency_counts (user_id, pushes)
SELECT user_id, jsonb_agg(push) FROM counted_pushes WHERE user_id IS NOT NULL GROUP BY user_id;

INSERT INTO device_frequency_counts (device_seq, pushes)
SELECT seq, jsonb_agg(push) FROM counted_pushes WHERE user_id IS NULL GROUP BY seq;

DROP VIEW counted_pushes;
DROP TABLE frequency_counts;
