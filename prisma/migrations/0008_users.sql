CREATE TABLE users (
  -- OneSignal's routes call it `onesignal_id`.
  id uuid PRIMARY KEY,
  app_id uuid NOT NULL,
  created_at timestamptz(3) NOT NULL,
  -- The last activity of the newest row that an import has given this user.
  imported_at timestamptz(3),
  version integer NOT NULL DEFAULT 0,
  -- The one alias that nearly every user has is a column, which saves each of them a row.
  external_id text,
  tags jsonb NOT NULL DEFAULT '{}',
  -- The keys of the tags that were set or deleted here. An import leaves those alone.
  changed_tags jsonb,
  properties jsonb
);

-- Every alias but `external_id` and `onesignal_id`.
CREATE TABLE aliases (
  app_id uuid NOT NULL,
  user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
  label text NOT NULL,
  value text NOT NULL,
  PRIMARY KEY (value, label, app_id),
  UNIQUE (user_id, label)
);

-- A user's email and SMS subscriptions. They are kept as given, and never sent to.
CREATE TABLE contacts (
  id uuid PRIMARY KEY,
  user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
  -- A hash of app and address, as on devices.
  token_key uuid NOT NULL UNIQUE,
  fields jsonb NOT NULL
);
CREATE INDEX ON contacts (user_id);

-- One-way hashes of the ids of erased users and devices, so that neither a device nor an import brings them back.
CREATE TABLE erasures (key uuid PRIMARY KEY);

-- Each user gets the tags on which all their devices agree, so no device's tags change.
WITH owners AS (
  SELECT app_id, external_user_id, count(*) AS devices, min(created_at) AS created_at,
    max(last_active_at) FILTER (WHERE source = 'import') AS imported_at,
    bool_or(source <> 'import') AS written_here
  FROM devices
  WHERE external_user_id IS NOT NULL
  GROUP BY app_id, external_user_id
), held_tags AS (
  SELECT app_id, external_user_id, key, value, count(*) AS devices
  FROM devices, jsonb_each(tags)
  WHERE external_user_id IS NOT NULL
  GROUP BY app_id, external_user_id, key, value
)
INSERT INTO users (id, app_id, external_id, created_at, imported_at, tags, changed_tags)
SELECT new_uuid_v7(), app_id, external_user_id, created_at, imported_at,
  coalesce(jsonb_object_agg(key, value) FILTER (WHERE key IS NOT NULL), '{}'),
  jsonb_agg(key) FILTER (WHERE key IS NOT NULL AND written_here)
FROM owners
LEFT JOIN held_tags USING (app_id, external_user_id, devices)
GROUP BY app_id, external_user_id, created_at, imported_at;

CREATE UNIQUE INDEX ON users (external_id, app_id) WHERE external_id IS NOT NULL;
-- As on devices, a predicate that always holds keeps the index to the query that it is for.
CREATE INDEX ON users (app_id, id) WHERE created_at > '-infinity';
ANALYZE users;

ALTER TABLE devices
  -- `external_user_id`, and the user's part of `tags`, are copies of what this user has.
  ADD user_id uuid,
  ADD joined_user_at timestamptz(3),
  ADD left_user_at timestamptz(3),
  -- Which of `language`, `timezone_id` and `country` hold the user's value, and so go with the user.
  ADD user_fields jsonb,
  -- [{digest, speaksForUser, first}], oldest first: the device secrets that have been issued.
  ADD secrets jsonb,
  -- Its token was changed with a secret, so a login that shows none does not come from the device.
  ADD requires_secret boolean NOT NULL DEFAULT false,
  -- Of the row that an import last took: its last activity, a checksum, and its tags once `tags` differs from them.
  ADD imported_at timestamptz(3),
  ADD import_checksum integer,
  ADD imported_tags jsonb,
  -- The fields and the tags that were written here. An import leaves those alone.
  ADD changed_fields jsonb,
  ADD changed_tags jsonb;

-- Users are found through `users` and `user_id` from now on.
DROP INDEX devices_external_user_id_app_id_idx;

CREATE FUNCTION pg_temp.user_id_of(app uuid, name text) RETURNS uuid LANGUAGE sql STABLE STRICT
RETURN (SELECT id FROM users WHERE external_id = name AND app_id = app);

-- A rewrite of the table fills the columns. Unlike an UPDATE it leaves no dead rows, builds each index once, and
-- fires no trigger.
ALTER TABLE devices
  ALTER user_id TYPE uuid USING pg_temp.user_id_of(app_id, external_user_id),
  -- A login's time was not recorded. It was no later than the device's last change.
  ALTER joined_user_at TYPE timestamptz(3) USING CASE WHEN external_user_id IS NOT NULL THEN updated_at END,
  ALTER left_user_at TYPE timestamptz(3) USING logged_out_at,
  -- What was changed on an imported device was not recorded, but for a logout. So only a row with activity after
  -- the last change may describe it, and all its tags count as written here.
  ALTER imported_at TYPE timestamptz(3) USING CASE source
    WHEN 'import' THEN last_active_at
    WHEN 'both' THEN greatest(last_active_at, updated_at)
  END,
  ALTER changed_fields TYPE jsonb USING CASE WHEN source = 'both' THEN
    CASE WHEN logged_out_at IS NULL THEN '[]' ELSE '["user"]' END::jsonb
  END,
  ALTER changed_tags TYPE jsonb USING CASE WHEN source <> 'import'
    THEN nullif(jsonb_path_query_array(tags, '$.keyvalue().key'), '[]') END;

ALTER TABLE devices DROP source;
DROP FUNCTION pg_temp.user_id_of;
CREATE INDEX ON devices (user_id) WHERE user_id IS NOT NULL;
ANALYZE devices;
