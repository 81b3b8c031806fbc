CREATE TABLE inapp_messages (
  id uuid PRIMARY KEY,
  app_id uuid NOT NULL REFERENCES apps,
  name text NOT NULL,
  paused boolean NOT NULL,
  starts_at timestamptz(3),
  ends_at timestamptz(3),
  triggers text[] NOT NULL,
  max_displays integer,
  min_interval_seconds integer NOT NULL,
  -- json keeps the order of the languages; jsonb would not.
  content json NOT NULL,
  -- Segments and filters as the caller gave them, and the rule that they came to.
  target json NOT NULL,
  audience json NOT NULL,
  -- By event type, and by "click:<button id>".
  counts jsonb NOT NULL DEFAULT '{}',
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  updated_at timestamptz(3) NOT NULL DEFAULT now(),
  -- Its events can be millions, so housekeeping removes them in batches, and then this row.
  deleted_at timestamptz(3)
);
CREATE INDEX ON inapp_messages (app_id, id);

-- The key makes an event count once, and finds how often a device has shown a message.
CREATE TABLE inapp_events (
  device_seq bigint NOT NULL REFERENCES devices ON DELETE CASCADE,
  message_id uuid NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  type text NOT NULL,
  display_id text NOT NULL,
  PRIMARY KEY (device_seq, message_id, type, display_id)
);
CREATE INDEX ON inapp_events (message_id, created_at) WHERE created_at > '-infinity';
