CREATE TABLE events (
  id uuid PRIMARY KEY DEFAULT new_uuid_v7(),
  app_id uuid NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  type text NOT NULL,
  notification_id uuid,
  device_id uuid,
  data json
);
-- A receipt is stored as its event, so neither can exist without the other. This index makes it count once.
CREATE UNIQUE INDEX ON events (device_id, notification_id, type) WHERE device_id IS NOT NULL;

CREATE TABLE templates (
  id uuid PRIMARY KEY,
  app_id uuid NOT NULL REFERENCES apps,
  name text NOT NULL,
  content json NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  updated_at timestamptz(3) NOT NULL DEFAULT now()
);
CREATE INDEX ON templates (app_id, id);

CREATE TABLE notifications (
  id uuid PRIMARY KEY,
  app_id uuid NOT NULL,
  request_id uuid NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  updated_at timestamptz(3) NOT NULL DEFAULT now(),
  send_after timestamptz(3) NOT NULL,
  started_at timestamptz(3),
  canceled_at timestamptz(3),
  completed_at timestamptz(3),
  -- The `seq` up to which the audience has been cut into chunks; null once all of it has.
  plan_cursor bigint,
  -- Where a cancellation stopped that.
  canceled_cursor bigint,
  -- Bulk notifications take turns, the one that has waited longest first. A throttle delays the turn.
  bulk boolean NOT NULL DEFAULT false,
  next_turn_at timestamptz NOT NULL DEFAULT '-infinity',
  ttl_seconds integer NOT NULL,
  local_time_seconds integer,
  throttle_per_minute integer,
  capped boolean NOT NULL,
  estimate integer NOT NULL,
  -- Devices put into chunks, less those skipped.
  recipients integer NOT NULL DEFAULT 0,
  successful integer NOT NULL DEFAULT 0,
  failed integer NOT NULL DEFAULT 0,
  errored integer NOT NULL DEFAULT 0,
  skipped integer NOT NULL DEFAULT 0,
  received integer NOT NULL DEFAULT 0,
  clicked integer NOT NULL DEFAULT 0,
  lane text NOT NULL,
  name text,
  external_id text,
  -- The name of the operator or of the key.
  sent_by text,
  -- The counters again, by "<device type>:<counter>[:<reason>]".
  breakdown jsonb NOT NULL DEFAULT '{}',
  -- json keeps the order of the languages; jsonb would not.
  content json NOT NULL,
  -- Segments and filters as the caller gave them, to show.
  target json NOT NULL,
  -- Who is to be reached. It can name users, so it is dropped at completion.
  audience json,
  CHECK (successful + failed + errored <= recipients)
);
-- As on devices, predicates that always hold keep an index to the queries that it is for.
CREATE INDEX ON notifications (app_id, created_at, id) WHERE created_at > '-infinity';
CREATE INDEX ON notifications (app_id, updated_at, id) WHERE updated_at > '-infinity';
CREATE INDEX ON notifications (send_after) WHERE plan_cursor IS NOT NULL;
CREATE INDEX ON notifications (app_id, lane, plan_cursor, send_after) WHERE plan_cursor >= 0;
CREATE INDEX ON notifications (app_id, lane) WHERE bulk AND completed_at IS NULL;
CREATE INDEX ON notifications (app_id, started_at) WHERE bulk;

CREATE TABLE idempotency_keys (
  app_id uuid NOT NULL,
  -- A hash of app, route and key.
  key_hash text PRIMARY KEY,
  request_hash text NOT NULL,
  headers jsonb NOT NULL,
  body text NOT NULL
);
-- Answers are kept for good, so an erasure finds those that name a user or a device by that name's hash.
CREATE INDEX ON idempotency_keys USING gin ((body::jsonb -> 'errors') jsonb_path_ops) WITH (fastupdate = off)
  WHERE strpos(body, '"errors":') > 0;

-- A chunk is both the unit of work and the record of its deliveries: one row for up to 500 devices.
CREATE TABLE chunks (
  id uuid PRIMARY KEY,
  notification_id uuid NOT NULL,
  app_id uuid NOT NULL,
  first_seq bigint NOT NULL,
  last_seq bigint NOT NULL,
  -- When it may next be claimed. A claim pushes this forward, so a lease that lapses needs no repair.
  due_at timestamptz(3) NOT NULL,
  expires_at timestamptz(3),
  finished_at timestamptz(3),
  lease uuid,
  size integer NOT NULL,
  attempt integer NOT NULL,
  bulk boolean NOT NULL,
  -- It waits for a credential to be mended, and is due at once when that happens.
  held boolean NOT NULL DEFAULT false,
  lane text NOT NULL,
  provider text NOT NULL,
  -- "<status>[:<reason>]" for every member but those that `exceptions` names by seq.
  outcome text,
  exceptions jsonb,
  device_seqs bigint[] NOT NULL
);
ALTER TABLE chunks ALTER device_seqs SET STORAGE EXTERNAL;
CREATE INDEX ON chunks (app_id, provider, lane, bulk, due_at) WHERE finished_at IS NULL;
CREATE INDEX ON chunks (notification_id, provider, due_at, id) WHERE finished_at IS NULL AND bulk;
CREATE INDEX ON chunks (notification_id, last_seq, first_seq);
CREATE INDEX ON chunks USING gin (device_seqs) WITH (fastupdate = off) WHERE finished_at IS NOT NULL AND NOT bulk;

-- The marketing pushes that count towards a device's frequency cap: Unix seconds by notification id.
CREATE TABLE frequency_counts (
  device_seq bigint PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
  pushes jsonb NOT NULL
);

-- FCM's quota is per project, whichever apps and replicas send with it.
CREATE TABLE fcm_paces (
  project text PRIMARY KEY,
  free_at timestamptz(3) NOT NULL,
  warm_seconds double precision NOT NULL
);

CREATE FUNCTION add_counts(a jsonb, b jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF a = '{}' THEN RETURN b; END IF;
  RETURN a || (
    SELECT coalesce(jsonb_object_agg(key, value::bigint + coalesce((a -> key)::bigint, 0)), '{}') FROM jsonb_each(b)
  );
END $$;

-- Planning, recording and cancelling can each be the last write. Completion, its event and the statistics
-- follow from the counters here, so that they happen once and in that write's own commit.
CREATE FUNCTION complete_notification() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.completed_at := now();
  NEW.audience := NULL;
  RETURN NEW;
END $$;

CREATE TRIGGER complete BEFORE UPDATE ON notifications FOR EACH ROW
  WHEN (NEW.completed_at IS NULL AND NEW.plan_cursor IS NULL AND NEW.successful + NEW.failed + NEW.errored = NEW.recipients)
  EXECUTE FUNCTION complete_notification();

CREATE FUNCTION report_notifications() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO events (app_id, type, notification_id)
  SELECT app_id, 'notification.completed', id FROM (
    SELECT app_id, id FROM new_rows WHERE completed_at IS NOT NULL
    EXCEPT SELECT app_id, id FROM old_rows WHERE completed_at IS NOT NULL
  ) completed;

  INSERT INTO hourly_stats (app_id, successful, failed, errored, received, clicked)
  SELECT app_id, sum(successful), sum(failed), sum(errored), sum(received), sum(clicked) FROM (
    SELECT app_id, successful, failed, errored, received, clicked FROM new_rows
    UNION ALL SELECT app_id, -successful, -failed, -errored, -received, -clicked FROM old_rows
  ) changes GROUP BY app_id HAVING sum(successful + failed + errored + received + clicked) > 0;
  RETURN NULL;
END $$;

CREATE TRIGGER report AFTER UPDATE ON notifications REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
  FOR EACH STATEMENT EXECUTE FUNCTION report_notifications();

CREATE FUNCTION count_notifications() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO app_totals (app_id, notifications) SELECT app_id, count(*) FROM new_rows GROUP BY app_id;
  RETURN NULL;
END $$;

CREATE TRIGGER count_inserted AFTER INSERT ON notifications REFERENCING NEW TABLE AS new_rows
  FOR EACH STATEMENT EXECUTE FUNCTION count_notifications();
