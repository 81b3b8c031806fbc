import type { AppView, ProviderName } from '@pushmesh/contracts';
import { findApps, findCredentials, readAppTotals } from '@pushmesh/store/apps';
import type { Queryable } from '@pushmesh/store/db';

const unconfigured = {
  apns_key_id: null,
  apns_team_id: null,
  apns_bundle_id: null,
  apns_env: 'production',
  fcm_project_id: null,
  vapid_public_key: null,
  vapid_subject: null,
};

/** The apps with these ids, or all of them. */
export async function readAppViews(db: Queryable, onlyIds?: string[]): Promise<AppView[]> {
  const apps = await findApps(db, onlyIds);
  const ids = apps.map(({ id }) => id);
  const credentialsByApp = Map.groupBy(await findCredentials(db, ids), ({ appId }) => appId);
  const totalsByApp = new Map((await readAppTotals(db, ids)).map((totals) => [totals.appId, totals]));

  return apps.map((app) => {
    const credentials = credentialsByApp.get(app.id) ?? [];
    const { frequencyCapCount: count, frequencyCapSeconds: seconds } = app;
    return {
      id: app.id,
      name: app.name,
      sandbox: app.sandbox,
      identity_verification: app.identityVerification,
      ...unconfigured,
      ...Object.fromEntries(credentials.flatMap(({ summary }) => Object.entries(summary as object))),
      fcm_max_per_second: app.fcmMaxPerSecond,
      onesignal_payload: app.onesignalPayload,
      frequency_cap: count && seconds ? { count, seconds } : null,
      allowed_dimensions: app.allowedDimensions,
      credentials: credentials.map(({ provider, sealed, failingSince, failingReason }) => ({
        provider: provider as ProviderName,
        configured: sealed !== null,
        failing_since: failingSince?.toISOString() ?? null,
        failing_reason: failingReason,
      })),
      players: totalsByApp.get(app.id)?.devices ?? 0,
      messageable_players: totalsByApp.get(app.id)?.subscribed ?? 0,
      created_at: app.createdAt.toISOString(),
      updated_at: app.updatedAt.toISOString(),
    };
  });
}
