CREATE TABLE operators (
  id uuid PRIMARY KEY,
  email text NOT NULL UNIQUE,
  name text NOT NULL,
  -- An admin of the installation, and so of every app.
  admin boolean NOT NULL,
  -- Null until the invitation is used.
  password_hash text,
  created_at timestamptz(3) NOT NULL DEFAULT now()
);

CREATE TABLE memberships (
  operator_id uuid NOT NULL REFERENCES operators ON DELETE CASCADE,
  app_id uuid NOT NULL REFERENCES apps,
  role text NOT NULL CHECK (role IN ('viewer', 'editor', 'admin')),
  PRIMARY KEY (operator_id, app_id)
);

CREATE TABLE operator_sessions (
  id uuid PRIMARY KEY,
  operator_id uuid NOT NULL REFERENCES operators ON DELETE CASCADE,
  hash text NOT NULL UNIQUE,
  address text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  expires_at timestamptz(3) NOT NULL
);
CREATE INDEX ON operator_sessions (operator_id);

-- One-time links that set a password. One with no operator makes the first admin.
CREATE TABLE operator_links (
  hash text PRIMARY KEY,
  operator_id uuid REFERENCES operators ON DELETE CASCADE,
  expires_at timestamptz(3) NOT NULL
);

-- Counted here, so that the limit holds over replicas and restarts, with or without Redis.
CREATE TABLE password_attempts (
  counter text PRIMARY KEY,
  attempts integer NOT NULL,
  resets_at timestamptz(3) NOT NULL
);
CREATE INDEX ON password_attempts (resets_at);

-- No references: an entry outlives its actor and its subject.
CREATE TABLE audit_entries (
  id uuid PRIMARY KEY,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  app_id uuid,
  actor_kind text NOT NULL,
  actor text NOT NULL,
  route text NOT NULL,
  summary text NOT NULL,
  subject_id uuid,
  -- The names of the fields that were given, never their values.
  fields text[] NOT NULL,
  request_id uuid NOT NULL
);
CREATE INDEX ON audit_entries (app_id, id);

-- Campaigns, which single sends would bury in the full list. A transactional send adds nothing to this index.
CREATE INDEX ON notifications (app_id, id) WHERE lane = 'marketing' OR bulk OR send_after > created_at;
