CREATE TABLE endpoints (
  id uuid PRIMARY KEY,
  app_id uuid NOT NULL REFERENCES apps,
  -- The destination of `PUT /confirmacoes`, which gets events only in webhook mode.
  confirmations boolean NOT NULL DEFAULT false,
  url text NOT NULL,
  event_types text[] NOT NULL,
  format text NOT NULL,
  -- [{sealed, until}], oldest first. Only the newest has no `until`.
  secrets jsonb NOT NULL,
  legacy_signature boolean NOT NULL DEFAULT false,
  max_attempts integer,
  max_per_second integer,
  max_in_flight integer NOT NULL DEFAULT 64,
  batch_size integer NOT NULL DEFAULT 1,
  -- Rises when the endpoint is enabled or its URL changes, so that failures from before count for nothing.
  version integer NOT NULL DEFAULT 0,
  -- When its breaker opened.
  disabled_at timestamptz(3),
  -- One sender at a time works on an endpoint, so its limits hold over replicas and its deliveries need no
  -- lease of their own. `free_at` is when it may next be taken: the end of the lease, or the next probe.
  lease uuid,
  free_at timestamptz NOT NULL DEFAULT now(),
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  updated_at timestamptz(3) NOT NULL DEFAULT now()
) WITH (fillfactor = 50);
CREATE INDEX ON endpoints (app_id);
CREATE UNIQUE INDEX ON endpoints (app_id) WHERE confirmations;

-- A row is one request to make, and then its log. It has no foreign keys, which every receipt would pay for.
CREATE TABLE webhook_deliveries (
  endpoint_id uuid NOT NULL,
  -- The event's id, unless it is a batch.
  id uuid NOT NULL,
  -- Its age counts from here. A replay starts it again, and `attempts` too.
  queued_at timestamptz NOT NULL DEFAULT now(),
  due_at timestamptz DEFAULT now(),
  -- The size of its events' own data, so that a sender can bound what it reads.
  data_bytes integer NOT NULL,
  attempts smallint NOT NULL DEFAULT 0,
  status text NOT NULL DEFAULT 'pending',
  given_up_reason text,
  -- The ids of its events, oldest first.
  batch uuid[],
  request json,
  log jsonb,
  PRIMARY KEY (endpoint_id, id, status)
) PARTITION BY LIST (status);
ALTER TABLE webhook_deliveries ALTER batch SET STORAGE EXTERNAL;

-- The queue is a table of its own, which stays small and quick to vacuum however long the log grows.
CREATE TABLE webhooks_pending PARTITION OF webhook_deliveries FOR VALUES IN ('pending');
CREATE TABLE webhooks_delivered PARTITION OF webhook_deliveries FOR VALUES IN ('delivered');
CREATE TABLE webhooks_given_up PARTITION OF webhook_deliveries FOR VALUES IN ('given_up');
-- As on devices, a predicate that always holds keeps the index to the queries that it is for.
CREATE INDEX ON webhooks_pending (endpoint_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX ON webhooks_pending (endpoint_id, queued_at) WHERE due_at > queued_at;

-- An id's first 11 digits are a 256 ms slice of time. A batch is indexed by the few slices that its events
-- lie in, which costs far less than an entry for each event.
CREATE FUNCTION time_slices(ids uuid[]) RETURNS text[] LANGUAGE sql IMMUTABLE STRICT
RETURN ARRAY(SELECT DISTINCT left(id::text, 11) COLLATE "C" FROM unnest(ids) AS id);
CREATE INDEX ON webhook_deliveries USING gin (time_slices(batch)) WITH (fastupdate = off) WHERE batch IS NOT NULL;

-- Whatever statement makes an event queues it, and reads the mode, in its own transaction.
CREATE FUNCTION queue_webhooks() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  listener record;
BEGIN
  FOR listener IN
    SELECT id, app_id, event_types FROM endpoints
    WHERE app_id = ANY (ARRAY(SELECT DISTINCT app_id FROM new_rows))
      AND event_types && ARRAY(SELECT DISTINCT type FROM new_rows)
      AND (NOT confirmations OR (SELECT confirmation_mode FROM apps WHERE apps.id = app_id) = 'webhook')
  LOOP
    INSERT INTO webhooks_pending (endpoint_id, id, data_bytes)
    SELECT listener.id, id, coalesce(octet_length(data::text), 0) FROM new_rows
    WHERE app_id = listener.app_id AND type = ANY (listener.event_types);
  END LOOP;
  RETURN NULL;
END $$;

CREATE TRIGGER queue_webhooks AFTER INSERT ON events REFERENCING NEW TABLE AS new_rows
  FOR EACH STATEMENT EXECUTE FUNCTION queue_webhooks();

-- An event that is erased or purged takes its deliveries along, and every logged body that could quote it.
CREATE FUNCTION forget_webhooks() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  owner record;
  gone uuid[];
BEGIN
  -- Whoever changes an endpoint's deliveries locks the endpoint first, so no two can deadlock.
  FOR owner IN
    SELECT id, app_id FROM endpoints WHERE app_id = ANY (ARRAY(SELECT DISTINCT app_id FROM old_rows))
    ORDER BY id FOR NO KEY UPDATE
  LOOP
    gone := ARRAY(SELECT id FROM old_rows WHERE app_id = owner.app_id);
    -- EXECUTE plans afresh, however the tables have grown. The subqueries hide the ids from the planner: seeing
    -- thousands, it expects every batch to match, and reads the whole log.
    EXECUTE $query$
      DELETE FROM webhook_deliveries WHERE endpoint_id = $1 AND id = ANY ((SELECT $2)::uuid[])
    $query$ USING owner.id, gone;
    EXECUTE $query$
      WITH touched AS MATERIALIZED (
        SELECT id, ARRAY(SELECT member FROM unnest(batch) AS member WHERE member <> ALL ($2)) AS kept, batch
        FROM webhook_deliveries
        WHERE time_slices(batch) && (SELECT time_slices($2)) AND batch IS NOT NULL AND endpoint_id = $1
      ), emptied AS (
        DELETE FROM webhook_deliveries WHERE endpoint_id = $1 AND id = ANY (ARRAY(SELECT id FROM touched WHERE kept = '{}'))
      )
      UPDATE webhook_deliveries d SET batch = (SELECT kept FROM touched WHERE id = d.id), request = NULL,
        log = (SELECT jsonb_agg(attempt || '{"response": null}') FROM jsonb_array_elements(log) AS attempt)
      WHERE endpoint_id = $1 AND id = ANY (ARRAY(SELECT id FROM touched WHERE kept <> '{}' AND kept <> batch))
    $query$ USING owner.id, gone;
  END LOOP;
  RETURN NULL;
END $$;

CREATE TRIGGER forget_webhooks AFTER DELETE ON events REFERENCING OLD TABLE AS old_rows
  FOR EACH STATEMENT EXECUTE FUNCTION forget_webhooks();

-- These events are stored only for apps that listen, so that a large import does not double its writes.
-- They hold nothing about the device: that is read when they are sent, under the privacy setting of the day.
CREATE FUNCTION report_devices() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  listener record;
BEGIN
  FOR listener IN
    SELECT app_id, bool_or('player.subscribed' = ANY (event_types)) AS joins,
      bool_or('player.unsubscribed' = ANY (event_types)) AS leaves
    FROM endpoints WHERE event_types && '{player.subscribed,player.unsubscribed}'
      AND app_id = ANY (ARRAY(SELECT DISTINCT app_id FROM changed_rows))
    GROUP BY app_id
  LOOP
    IF TG_OP = 'INSERT' AND listener.joins THEN
      INSERT INTO events (app_id, type, device_id)
      SELECT app_id, 'player.subscribed', id FROM changed_rows WHERE app_id = listener.app_id AND subscribed;
    ELSIF TG_OP = 'DELETE' AND listener.leaves THEN
      INSERT INTO events (app_id, type, device_id, data)
      SELECT app_id, 'player.unsubscribed', id, '{"reason":"deleted"}' FROM changed_rows
      WHERE app_id = listener.app_id AND subscribed;
    ELSIF TG_OP = 'UPDATE' THEN
      INSERT INTO events (app_id, type, device_id, data)
      SELECT listener.app_id, CASE WHEN subscribed THEN 'player.subscribed' ELSE 'player.unsubscribed' END, id,
        CASE WHEN NOT remains THEN '{"reason":"deleted"}' WHEN dead THEN '{"reason":"dead_token"}'
          WHEN NOT subscribed THEN '{"reason":"opted_out"}' END::json
      FROM (
        SELECT id, bool_or(subscribed AND after) AS subscribed, bool_or(dead AND after) AS dead, bool_or(after) AS remains FROM (
          SELECT app_id, id, subscribed, dead_at IS NOT NULL AS dead, true AS after FROM changed_rows
          UNION ALL SELECT app_id, id, subscribed, false, false FROM old_rows
        ) versions WHERE app_id = listener.app_id
        -- An import can change a device's id, which ends one player and begins another.
        GROUP BY id HAVING bool_or(subscribed AND after) <> bool_or(subscribed AND NOT after)
      ) flipped WHERE CASE WHEN subscribed THEN listener.joins ELSE listener.leaves END;
    END IF;
  END LOOP;
  RETURN NULL;
END $$;

CREATE TRIGGER report_inserted AFTER INSERT ON devices REFERENCING NEW TABLE AS changed_rows
  FOR EACH STATEMENT EXECUTE FUNCTION report_devices();
CREATE TRIGGER report_deleted AFTER DELETE ON devices REFERENCING OLD TABLE AS changed_rows
  FOR EACH STATEMENT EXECUTE FUNCTION report_devices();
CREATE TRIGGER report_updated AFTER UPDATE ON devices REFERENCING OLD TABLE AS old_rows NEW TABLE AS changed_rows
  FOR EACH STATEMENT EXECUTE FUNCTION report_devices();

-- The hours for which `stats.aggregate_ready` has been made.
CREATE TABLE announced_hours (
  app_id uuid NOT NULL,
  hour timestamptz(3) NOT NULL,
  PRIMARY KEY (app_id, hour)
);
