-- Time-ordered ids for rows that triggers make. Postgres has its own only from version 18.
CREATE FUNCTION new_uuid_v7() RETURNS uuid LANGUAGE sql VOLATILE
RETURN (
  lpad(to_hex((extract(epoch FROM clock_timestamp()) * 1000)::bigint), 12, '0') || '7' ||
  substr(replace(gen_random_uuid()::text, '-', ''), 14)
)::uuid;

-- One row: an empty text sealed under PUSHMESH_SECRET_KEY and, during a rotation, under the key before it.
CREATE TABLE vault (
  id boolean PRIMARY KEY DEFAULT true CHECK (id),
  sample text NOT NULL,
  old_sample text
);

CREATE TABLE apps (
  id uuid PRIMARY KEY,
  name text NOT NULL,
  sandbox boolean NOT NULL DEFAULT false,
  identity_verification boolean NOT NULL DEFAULT true,
  sealed_identity_secret text NOT NULL,
  sealed_proof_key text NOT NULL,
  fcm_max_per_second integer NOT NULL DEFAULT 10000,
  onesignal_payload boolean NOT NULL DEFAULT false,
  frequency_cap_count integer,
  frequency_cap_seconds integer,
  allowed_dimensions text[] NOT NULL,
  confirmation_mode text NOT NULL DEFAULT 'poll' CHECK (confirmation_mode IN ('poll', 'webhook')),
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  updated_at timestamptz(3) NOT NULL DEFAULT now()
);

CREATE TABLE api_keys (
  id uuid PRIMARY KEY,
  app_id uuid NOT NULL REFERENCES apps,
  name text NOT NULL,
  hash text NOT NULL UNIQUE,
  last_four text NOT NULL,
  -- Empty means every scope, also those of later releases.
  scopes text[] NOT NULL,
  -- The key made with the app, or its replacement.
  first boolean NOT NULL,
  expires_at timestamptz(3),
  created_at timestamptz(3) NOT NULL DEFAULT now()
);
CREATE INDEX ON api_keys (app_id);

-- Every app has a row per provider, with or without a secret: it also holds that provider's health.
CREATE TABLE credentials (
  app_id uuid NOT NULL REFERENCES apps,
  provider text NOT NULL,
  sealed text,
  -- What may be shown: key id, bundle id, project, VAPID public key.
  summary jsonb NOT NULL DEFAULT '{}',
  -- Fences health reports, so that a late answer to the old secret cannot condemn the new one.
  version integer NOT NULL DEFAULT 0,
  succeeded_at timestamptz(3),
  failing_since timestamptz(3),
  failing_reason text,
  held_until timestamptz(3),
  PRIMARY KEY (app_id, provider)
);

-- Both tables below are ledgers: writers append differences and never wait for each other, readers sum,
-- and housekeeping folds the rows together.
CREATE TABLE app_totals (
  app_id uuid NOT NULL,
  devices bigint NOT NULL DEFAULT 0,
  subscribed bigint NOT NULL DEFAULT 0,
  notifications bigint NOT NULL DEFAULT 0,
  folded boolean NOT NULL DEFAULT false
);
CREATE INDEX ON app_totals (app_id);
CREATE INDEX ON app_totals (app_id) WHERE NOT folded;

CREATE TABLE hourly_stats (
  app_id uuid NOT NULL,
  hour timestamptz(3) NOT NULL DEFAULT date_trunc('hour', now(), 'UTC'),
  successful bigint NOT NULL,
  failed bigint NOT NULL,
  errored bigint NOT NULL,
  received bigint NOT NULL,
  clicked bigint NOT NULL,
  folded boolean NOT NULL DEFAULT false
);
CREATE INDEX ON hourly_stats (app_id, hour);
CREATE INDEX ON hourly_stats (app_id, hour) WHERE NOT folded;
