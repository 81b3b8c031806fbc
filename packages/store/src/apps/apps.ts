import { createSecretKey, randomBytes, type KeyObject } from 'node:crypto';
import type { ProviderName } from '@pushmesh/contracts';
import { createCache, type Cache } from '@pushmesh/runtime';
import type { Queryable } from '../db/database.ts';
import type { App as AppRow, Prisma } from '../generated/client.ts';
import type { Store } from '../db/open.ts';
import type { Vault } from '../db/vault.ts';

export type { AppRow };

/** An app as the services cache it. The confirmation mode is left out: it must always be read afresh. */
export interface App extends Omit<AppRow, 'sealedIdentitySecret' | 'sealedProofKey' | 'confirmationMode'> {
  identitySecret: string;
  proofKey: KeyObject;
  /** What may be shown of each credential. The secrets themselves are never cached. */
  credentialSummaries: Partial<Record<ProviderName, Record<string, string | null>>>;
  endpoints: { id: string; eventTypes: string[] }[];
}

export type AppSettings = Partial<
  Pick<
    AppRow,
    | 'name'
    | 'identityVerification'
    | 'fcmMaxPerSecond'
    | 'onesignalPayload'
    | 'frequencyCapCount'
    | 'frequencyCapSeconds'
    | 'allowedDimensions'
  >
>;

export const createAppCache = (store: Store): Cache<App> => createCache((id) => loadApp(store, id));

async function loadApp({ db, vault }: Store, id: string): Promise<App | undefined> {
  const [row, credentials, endpoints] = await Promise.all([
    findApp(db, id),
    db.credential.findMany({ where: { appId: id }, select: { provider: true, summary: true } }),
    db.endpoint.findMany({ where: { appId: id }, select: { id: true, eventTypes: true } }),
  ]);
  if (!row) return undefined;
  const { sealedIdentitySecret, sealedProofKey, confirmationMode: _, ...settings } = row;
  return {
    ...settings,
    identitySecret: vault.open(sealedIdentitySecret),
    proofKey: createSecretKey(vault.open(sealedProofKey), 'base64'),
    credentialSummaries: Object.fromEntries(credentials.map(({ provider, summary }) => [provider, summary])),
    endpoints,
  };
}

export const findApp = (db: Queryable, id: string) => db.app.findUnique({ where: { id } });

export const findApps = (db: Queryable, ids?: string[]) =>
  db.app.findMany({ where: { id: { in: ids } }, orderBy: [{ createdAt: 'asc' }, { id: 'asc' }] });

export async function insertApp(
  db: Queryable,
  vault: Vault,
  {
    identitySecret,
    ...app
  }: AppSettings & Pick<AppRow, 'id' | 'name' | 'sandbox'> & { identitySecret: string },
): Promise<void> {
  const data: Prisma.AppCreateInput = {
    ...app,
    sealedIdentitySecret: vault.seal(identitySecret),
    sealedProofKey: vault.seal(randomBytes(32).toString('base64')),
  };
  await db.app.create({ data });
}

export const updateAppSettings = (db: Queryable, id: string, settings: AppSettings) =>
  db.app.update({ where: { id }, data: { ...settings, updatedAt: new Date() } });

export type ConfirmationMode = 'poll' | 'webhook';

export async function readConfirmationMode(db: Queryable, id: string): Promise<ConfirmationMode> {
  const app = await db.app.findUniqueOrThrow({ where: { id }, select: { confirmationMode: true } });
  return app.confirmationMode as ConfirmationMode;
}
