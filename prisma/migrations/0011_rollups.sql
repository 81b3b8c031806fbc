-- A ledger of what became of each notification's deliveries: how many have each combination of the dimensions.
CREATE TABLE notification_rollups (
  notification_id uuid NOT NULL,
  app_id uuid NOT NULL,
  -- When the latest of these deliveries was counted.
  counted_at timestamptz(3) NOT NULL DEFAULT now(),
  count integer NOT NULL,
  -- False if it waits to be merged with an earlier row of the same dimensions.
  folded boolean NOT NULL,
  -- Null for a device that had been deleted, and for a chunk that was cancelled as a whole.
  device_type smallint,
  -- A delivery's final status, or its receipt: 'received' or 'clicked'.
  status text NOT NULL,
  reason text
);

-- The keys of `breakdown` are "<device type>:<status>[:<reason>]", and a reason may contain colons.
INSERT INTO notification_rollups (notification_id, app_id, counted_at, count, folded, device_type, status, reason)
SELECT id, app_id, updated_at, value::integer, true, nullif(split_part(key, ':', 1), '')::smallint,
  split_part(key, ':', 2), nullif(array_to_string((string_to_array(key, ':'))[3:], ':'), '')
FROM notifications, jsonb_each_text(breakdown);

CREATE INDEX notification_rollups_by_notification ON notification_rollups (notification_id, counted_at);
CREATE INDEX notification_rollups_unfolded ON notification_rollups (notification_id) WHERE NOT folded;
-- A receipt leaves its notification's row alone, so `updatedSince` finds it here. The second condition always
-- holds. It keeps the planner from reading all of this index to find one notification's receipts.
CREATE INDEX notification_rollups_receipts ON notification_rollups (app_id, counted_at, notification_id)
  WHERE status IN ('received', 'clicked') AND counted_at > '-infinity';

-- A sample that holds only one campaign must not make the planner think that every row is that campaign's.
ALTER TABLE notification_rollups ALTER notification_id SET (n_distinct = -0.3);

ALTER TABLE notifications DROP breakdown, DROP received, DROP clicked;

-- Planning, recording and cancelling can each be the last write. Completion follows from the counters here, so
-- that it happens once and in that write's own commit.
CREATE OR REPLACE FUNCTION complete_notification() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.completed_at := now();
  NEW.audience := NULL;
  RETURN NEW;
END $$;

CREATE OR REPLACE FUNCTION report_notifications() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO events (app_id, type, notification_id)
  SELECT app_id, 'notification.completed', id
  FROM (
    SELECT app_id, id FROM new_rows WHERE completed_at IS NOT NULL
    EXCEPT
    SELECT app_id, id FROM old_rows WHERE completed_at IS NOT NULL
  ) completed;
  RETURN NULL;
END $$;

-- A chunk's outcomes were "<status>[:<reason>]". "moved" also stood for a change of provider; the API shows
-- neither, so they need not be told apart.
CREATE FUNCTION old_status(outcome text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE split_part(outcome, ':', 1)
  WHEN 'moved' THEN 'in_flight'
  WHEN 'held' THEN 'deferred'
  ELSE split_part(outcome, ':', 1)
END;

CREATE FUNCTION old_reason(outcome text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN nullif(substr(outcome, length(split_part(outcome, ':', 1)) + 2), '');

CREATE FUNCTION old_exceptions(outcome_by_seq jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE STRICT
RETURN (
  SELECT jsonb_agg(jsonb_build_object('status', old_status(value), 'reason', old_reason(value), 'seqs', seqs))
  FROM (
    SELECT value, array_agg(key::bigint ORDER BY key::bigint) AS seqs
    FROM jsonb_each_text(outcome_by_seq)
    GROUP BY value
  ) alike
);

DROP INDEX chunks_app_id_provider_lane_bulk_due_at_idx, chunks_notification_id_provider_due_at_id_idx,
  chunks_device_seqs_idx;

ALTER TABLE chunks RENAME outcome TO outcome_status;
ALTER TABLE chunks ADD state text, ADD lease_expires_at timestamptz(3), ADD outcome_reason text;

-- ALTER TYPE rewrites the table once and leaves no dead rows, as an UPDATE would. Each USING sees the old row.
ALTER TABLE chunks
  ALTER state TYPE text USING CASE
    WHEN finished_at IS NOT NULL THEN 'finished'
    WHEN lease IS NOT NULL THEN 'leased'
    WHEN held THEN 'held'
    ELSE 'queued'
  END,
  ALTER lease_expires_at TYPE timestamptz(3) USING CASE WHEN lease IS NOT NULL THEN due_at END,
  ALTER due_at TYPE timestamptz(3) USING CASE WHEN lease IS NULL THEN due_at ELSE due_at - interval '15 s' END,
  ALTER outcome_status TYPE text USING old_status(outcome_status),
  ALTER outcome_reason TYPE text USING old_reason(outcome_status),
  ALTER exceptions TYPE jsonb USING old_exceptions(exceptions);

DROP FUNCTION old_exceptions, old_status, old_reason;

ALTER TABLE chunks
  DROP held,
  ALTER state SET NOT NULL,
  ADD CONSTRAINT chunks_state CHECK (CASE state
    WHEN 'queued' THEN num_nonnulls(lease, lease_expires_at, finished_at) = 0
    WHEN 'held' THEN num_nonnulls(lease, lease_expires_at, finished_at) = 0
    WHEN 'leased' THEN num_nulls(lease, lease_expires_at) = 0 AND finished_at IS NULL
    WHEN 'finished' THEN num_nulls(finished_at, outcome_status) = 0 AND num_nonnulls(lease, lease_expires_at) = 0
    ELSE false
  END);

-- A chunk can be claimed when it is due or, if it is leased, when that lease lapses. So no lease needs repair.
CREATE INDEX chunks_open_by_source ON chunks (app_id, provider, lane, bulk, coalesce(lease_expires_at, due_at))
  WHERE state <> 'finished';
-- This says "open" in other words, so that a query for it cannot be given the index above.
CREATE INDEX chunks_open_bulk ON chunks (notification_id, provider, coalesce(lease_expires_at, due_at), id)
  WHERE finished_at IS NULL AND bulk;
CREATE INDEX chunks_finished_by_device ON chunks USING gin (device_seqs) WITH (fastupdate = off)
  WHERE state = 'finished' AND NOT bulk;

-- A rewrite loses the statistics of the changed columns, and does not wake autovacuum.
ANALYZE chunks, notification_rollups;
