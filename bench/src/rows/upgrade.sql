-- Fills an empty database of the released schema with `bench.size` devices, and history in proportion.
-- Triggers are off: nothing that they derive is migrated.
SET session_replication_role = replica;

CREATE TEMP TABLE main AS
SELECT gen_random_uuid() AS app, gen_random_uuid() AS endpoint, current_setting('bench.size')::int AS size;
ANALYZE main;

INSERT INTO apps (id, name, sealed_identity_secret, sealed_proof_key, allowed_dimensions)
SELECT app, 'Upgraded', '', '', '{}' FROM main;
INSERT INTO credentials (app_id, provider) SELECT app, unnest('{apns,fcm,webpush}'::text[]) FROM main;
INSERT INTO segments (id, app_id, name, rule)
SELECT app, app, 'Pro', '[[{"field": "tag", "key": "plan", "relation": "=", "value": "pro"}]]' FROM main;

-- Of ten devices, two have no user, three have one each, two share one and three share another.
-- A user's devices agree on four tags, and differ in two.
INSERT INTO devices (id, app_id, token_key, token, provider, device_type, created_at, last_active_at,
  registered_at, source, external_user_id, tags, language, country, timezone, app_version)
SELECT md5('device ' || i)::uuid, app, md5(token)::uuid, token, (ARRAY['apns', 'fcm'])[1 + i % 2], i % 2,
  now(), now(), now(), (ARRAY['api', 'import', 'both'])[1 + i % 3], 'user-' || owner,
  jsonb_build_object(
    'plan', (ARRAY['pro', 'free'])[1 + owner % 2], 'first_name', 'Name' || owner % 1009,
    'topic_' || coalesce(owner, i) % 211, 'yes', 'team_' || coalesce(owner, i) % 53, 'fan',
    'level', (i % 101)::text, 'last_order', (1700000000 + i)::text
  ) - CASE WHEN owner IS NULL THEN '{plan,first_name}' ELSE '{}' END::text[],
  'en', 'US', -18000, '2.1.0'
FROM main, generate_series(0, size - 1) i, LATERAL (
  SELECT md5(i::text) || md5(i::text) AS token,
    i / 10 * 5 + (ARRAY[NULL, NULL, 0, 1, 2, 3, 3, 4, 4, 4])[1 + i % 10] AS owner
) device;

INSERT INTO frequency_counts (device_seq, pushes)
SELECT seq, jsonb_build_object(app, extract(epoch FROM now())) FROM main, devices;

-- A send to one user for every four devices, of which a tenth are still scheduled; and thirty campaigns.
INSERT INTO notifications (id, app_id, request_id, send_after, started_at, completed_at, plan_cursor,
  ttl_seconds, capped, estimate, recipients, successful, received, lane, breakdown, content, target, audience)
SELECT new_uuid_v7(), app, app, coalesce(done, now() + interval '1 day'), done, done,
  CASE WHEN done IS NULL THEN 0 END, 259200, false, 1, sent, sent, sent, 'transactional',
  CASE WHEN done IS NULL THEN '{}' ELSE '{"0:successful": 1, "0:received": 1}' END::jsonb,
  '{"contents":{"en":"Your order has shipped"}}', '{"target":"external_user_ids"}',
  CASE WHEN done IS NULL THEN json_build_object('kind', 'users', 'ids', ARRAY['user-' || i]) END
FROM main, generate_series(1, size / 4) i, LATERAL (
  SELECT CASE WHEN i % 10 > 0 THEN now() END AS done, (i % 10 > 0)::int AS sent
) fate;

INSERT INTO chunks (id, notification_id, app_id, first_seq, last_seq, due_at, finished_at, size, attempt, bulk,
  lane, provider, outcome, device_seqs)
SELECT id, id, app_id, seq, seq, now(), now(), 1, 1, false, lane, 'apns', 'successful', ARRAY[seq]
FROM (SELECT *, 4 * row_number() OVER () AS seq FROM notifications WHERE completed_at IS NOT NULL) sent;

INSERT INTO notifications (id, app_id, request_id, send_after, started_at, completed_at, bulk, ttl_seconds, capped,
  estimate, recipients, successful, failed, lane, breakdown, content, target)
SELECT new_uuid_v7(), app, app, now(), now(), now(), true, 259200, true, size, size, size - size / 100, size / 100,
  'marketing', jsonb_build_object('0:successful', size - size / 100, '0:failed:Unregistered', size / 100),
  '{"contents":{"en":"Sale"}}', '{"target":"segments","included_segments":["Pro"]}'
FROM main, generate_series(1, 30);

INSERT INTO chunks (id, notification_id, app_id, first_seq, last_seq, due_at, finished_at, size, attempt, bulk,
  lane, provider, outcome, exceptions, device_seqs)
SELECT new_uuid_v7(), id, app, first, first + 499, now(), now(), 500, 1, true, lane, 'apns', 'successful',
  (SELECT jsonb_object_agg(seq, 'failed:Unregistered') FROM generate_series(first, first + 499, 100) seq),
  ARRAY(SELECT generate_series(first, first + 499))
FROM main, notifications, generate_series(1, size, 500) first
WHERE bulk;

-- A receipt for each device, and its webhook. One in a hundred is still pending.
INSERT INTO endpoints (id, app_id, url, event_types, format, secrets)
SELECT endpoint, app, 'https://127.0.0.1:1/', '{delivery.received}', 'standard', '[]' FROM main;

INSERT INTO events (app_id, type, notification_id, device_id, position)
SELECT app_id, 'delivery.received', (SELECT id FROM notifications WHERE bulk LIMIT 1), id, seq FROM devices;

INSERT INTO webhooks_pending (endpoint_id, id, data_bytes)
SELECT endpoint, id, 0 FROM main, events WHERE position % 100 = 0;

INSERT INTO webhook_deliveries (endpoint_id, id, status, due_at, data_bytes, attempts, log, request)
SELECT endpoint, id, 'delivered', NULL, 0, 1, '[{"outcome": "delivered", "status": 200}]',
  json_build_object('body', format(
    '{"id":"%s","type":"%s","data":{"notification":{"included_segments":["Pro"],"name":"%s"}}}',
    id, type, repeat('x', 500)
  ))
FROM main, events
WHERE position % 100 > 0;
