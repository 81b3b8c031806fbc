-- Any provider may have a quota. It belongs to an account there, such as a Firebase project, whichever apps
-- and replicas send with it.
ALTER TABLE fcm_paces RENAME TO paces;
ALTER TABLE paces RENAME project TO account;
ALTER TABLE paces ADD provider text NOT NULL DEFAULT 'fcm';
ALTER TABLE paces
  ALTER provider DROP DEFAULT,
  DROP CONSTRAINT fcm_paces_pkey,
  ADD PRIMARY KEY (provider, account);
