CREATE TABLE endpoints (
  id uuid PRIMARY KEY,
  app_id uuid NOT NULL REFERENCES apps,
  event_types text[] NOT NULL
);
CREATE INDEX ON endpoints (app_id);
