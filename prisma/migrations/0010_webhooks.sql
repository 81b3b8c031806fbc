-- `free_at` was a lease's end, the next probe or a pause. Each now has its own column.
ALTER TABLE endpoints RENAME disabled_at TO breaker_opened_at;
-- The earliest time at which `max_per_second` allows the next request.
ALTER TABLE endpoints RENAME free_at TO paused_until;
ALTER TABLE endpoints
  -- Null unless `lease` is set.
  ADD lease_expires_at timestamptz,
  -- Null unless the breaker is open and no sender has the endpoint.
  ADD next_probe_at timestamptz;

UPDATE endpoints
SET lease_expires_at = CASE WHEN lease IS NOT NULL THEN paused_until END,
  next_probe_at = CASE WHEN lease IS NULL THEN paused_until END,
  paused_until = now()
WHERE lease IS NOT NULL OR breaker_opened_at IS NOT NULL;

-- The user whom a custom event is about. Other events leave it null, and so never touch the index.
ALTER TABLE events ADD user_id uuid;
CREATE INDEX ON events (user_id, type, created_at) WHERE user_id IS NOT NULL;

-- Logged receipts could show their notification's audience, and so the device's tags. Those bodies go, with
-- the answers that could quote them.
UPDATE webhook_deliveries
SET request = NULL,
  log = (
    SELECT jsonb_agg(attempt || '{"response": null}')
    FROM jsonb_array_elements(log) AS attempt
  )
WHERE request ->> 'body' LIKE '%"type":"delivery.%'
  AND request ->> 'body' ~ '"(filters|included_segments|excluded_segments|custom_data)":';
