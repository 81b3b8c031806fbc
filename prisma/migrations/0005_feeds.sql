-- An event's position is its transaction's id plus this offset. Readers stay below the oldest transaction
-- still running, so no row can ever commit behind a cursor.
--
-- Transaction ids go back after a restore, or a failover that loses commits. Each of those runs on another
-- server process, so the first write on one takes a new offset, which starts its positions at the current time
-- in microseconds. Transactions are far rarer than microseconds, so that is past every cursor given out before,
-- also those for events that the backup lacks.
CREATE TABLE feed_clock (
  id boolean PRIMARY KEY DEFAULT true CHECK (id),
  server_started_at timestamptz NOT NULL,
  xid_offset bigint NOT NULL
);
INSERT INTO feed_clock (server_started_at, xid_offset) VALUES ('-infinity', 0);

ALTER TABLE events ADD position bigint NOT NULL DEFAULT 0;
ALTER TABLE events ALTER position SET DEFAULT current_setting('pushmesh.position')::bigint;
CREATE INDEX ON events (app_id, type, position, id)
  WHERE type IN ('delivery.received', 'delivery.clicked', 'notification.completed');

-- Runs once a statement, so that a row's default only reads a setting.
CREATE FUNCTION take_position() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  clock feed_clock;
BEGIN
  SELECT * INTO STRICT clock FROM feed_clock;
  IF clock.server_started_at <> pg_postmaster_start_time() THEN
    UPDATE feed_clock SET server_started_at = pg_postmaster_start_time(), xid_offset = greatest(
      (extract(epoch FROM clock_timestamp()) * 1e6)::bigint,
      -- In case this machine's clock is behind.
      (SELECT max((
        SELECT max(position) + 1 FROM events WHERE app_id = apps.id AND type = wanted
          AND type IN ('delivery.received', 'delivery.clicked', 'notification.completed')
      )) FROM apps, unnest(ARRAY['delivery.received', 'delivery.clicked', 'notification.completed']) AS wanted)
    ) - pg_snapshot_xmin(pg_current_snapshot())::text::bigint
    WHERE server_started_at <> pg_postmaster_start_time();
    SELECT * INTO clock FROM feed_clock;
  END IF;
  PERFORM set_config('pushmesh.position', (pg_current_xact_id()::text::bigint + clock.xid_offset)::text, true);
  RETURN NULL;
END $$;

CREATE TRIGGER take_position BEFORE INSERT ON events FOR EACH STATEMENT EXECUTE FUNCTION take_position();

-- An open event stream. Its replica renews the lease, so the streams of a dead one stop counting.
CREATE TABLE streams (
  id uuid PRIMARY KEY,
  app_id uuid NOT NULL,
  expires_at timestamptz(3) NOT NULL
);
CREATE INDEX ON streams (app_id);
