import type { AppFields, ProviderName } from '@pushmesh/contracts';
import {
  createVapidKeys,
  readApnsCredential,
  readFcmCredential,
  readWebPushCredential,
  type ApnsCredential,
  type Credential,
  type Problem,
  type WebPushCredential,
} from '@pushmesh/providers';
import { findCredentials, replaceCredential } from '@pushmesh/store/apps';
import type { Queryable, Vault } from '@pushmesh/store/db';
import { invalidField } from '../http/errors.ts';

/** Push services want somebody to write to. This stands in until the app names its own contact. */
const DEFAULT_VAPID_SUBJECT = 'mailto:push@example.com';

/** Undefined keeps the credential, and null removes it. */
type Change = Credential | null | undefined;

function checked(read: { credential: Credential } | Problem): Credential {
  if ('problem' in read) throw invalidField(read.field, read.problem);
  return read.credential;
}

function required(field: string, value: string | undefined, what: string): string {
  if (value) return value;
  throw invalidField(field, `${field}: is required for ${what}`);
}

function apnsChange(fields: AppFields, old?: ApnsCredential): Change {
  const {
    apns_p8: p8,
    apns_key_id: keyId,
    apns_team_id: teamId,
    apns_bundle_id: bundleId,
    apns_env,
  } = fields;
  if (p8 === null) return null;
  if (!(p8 ?? keyId ?? teamId ?? bundleId) && !(old && apns_env)) return undefined;
  const what = 'an APNs credential';
  return checked(
    readApnsCredential({
      p8: required('apns_p8', p8 ?? old?.privateKeyPem, what),
      keyId: required('apns_key_id', keyId ?? old?.keyId, what),
      teamId: required('apns_team_id', teamId ?? old?.teamId, what),
      bundleId: required('apns_bundle_id', bundleId ?? old?.bundleId, what),
      environment: apns_env ?? old?.environment ?? 'production',
    }),
  );
}

function fcmChange({ fcm_v1_service_account_json: account }: AppFields): Change {
  return account === null || account === undefined ? account : checked(readFcmCredential(account));
}

function webPushChange(fields: AppFields, old?: WebPushCredential): Change {
  const { vapid_public_key: publicKey, vapid_private_key: privateKey, vapid_subject: subject } = fields;
  if (old && !(publicKey ?? privateKey ?? subject)) return undefined;
  const keys =
    privateKey || (publicKey && publicKey !== old?.publicKey)
      ? {
          publicKey: required('vapid_public_key', publicKey, 'a VAPID pair'),
          privateKey: required('vapid_private_key', privateKey, 'a VAPID pair'),
        }
      : (old ?? createVapidKeys());
  return checked(
    readWebPushCredential({ ...keys, subject: subject ?? old?.subject ?? DEFAULT_VAPID_SUBJECT }),
  );
}

/** What the API may show of a credential, under its wire names. */
function summaryOf(credential: Credential): Record<string, string> {
  switch (credential.provider) {
    case 'apns': {
      const { keyId, teamId, bundleId, environment } = credential;
      return { apns_key_id: keyId, apns_team_id: teamId, apns_bundle_id: bundleId, apns_env: environment };
    }
    case 'fcm':
      return { fcm_project_id: credential.projectId };
    case 'webpush':
      return { vapid_public_key: credential.publicKey, vapid_subject: credential.subject };
  }
}

export async function openCredentials(db: Queryable, vault: Vault, appId: string) {
  const rows = await findCredentials(db, [appId]);
  return Object.fromEntries(
    rows.flatMap(({ provider, sealed }) => (sealed ? [[provider, JSON.parse(vault.open(sealed))]] : [])),
  ) as { [Name in ProviderName]?: Extract<Credential, { provider: Name }> };
}

/** Checks and stores the credentials among the fields. An app without a VAPID pair is given one. */
export async function saveCredentials(
  tx: Queryable,
  vault: Vault,
  appId: string,
  fields: AppFields,
): Promise<void> {
  const old = await openCredentials(tx, vault, appId);
  const changes: [ProviderName, Change][] = [
    ['apns', apnsChange(fields, old.apns)],
    ['fcm', fcmChange(fields)],
    ['webpush', webPushChange(fields, old.webpush)],
  ];
  for (const [provider, credential] of changes) {
    if (credential === undefined) continue;
    const secret = credential
      ? { sealed: vault.seal(JSON.stringify(credential)), summary: summaryOf(credential) }
      : { sealed: null, summary: {} };
    await replaceCredential(tx, { appId, provider }, secret);
  }
}
