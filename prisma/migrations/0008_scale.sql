-- As before, but the ids and their slices are hidden from the planner. Seeing thousands, it expects every batch to
-- match, and reads the whole log for each step of the retention.
CREATE OR REPLACE FUNCTION forget_webhooks() RETURNS trigger LANGUAGE plpgsql AS $$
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
    -- EXECUTE plans afresh, however the tables have grown.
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

-- Answers are kept for good, so an erasure finds those that name a user or a device by that name's hash.
CREATE INDEX ON idempotency_keys USING gin ((body::jsonb -> 'errors') jsonb_path_ops) WITH (fastupdate = off)
  WHERE strpos(body, '"errors":') > 0;
DROP INDEX idempotency_keys_app_id_idx;
