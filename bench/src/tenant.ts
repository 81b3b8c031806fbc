import { simulatorCredential, type ApnsCredential, type FcmCredential } from '@pushmesh/providers';
import type { Platform } from '@pushmesh/sandbox';
import { HttpClient } from './http.ts';
import { deviceOf, inBatches, playerIdOf, userOf } from './workload.ts';

export interface Tenant {
  id: string;
  key: string;
}

/** A real app, not a sandbox one: its providers' hosts are the sink, which takes any key. */
export async function createTenant(apiUrl: string, platformKey: string): Promise<Tenant> {
  const apns = (await simulatorCredential('apns')) as ApnsCredential;
  const fcm = (await simulatorCredential('fcm')) as FcmCredential;
  const app = await new HttpClient(apiUrl, platformKey).post<{ id: string; basic_auth_key: string }>(
    '/apps',
    {
      name: 'Benchmark',
      apns_p8: apns.privateKeyPem,
      apns_key_id: 'BENCHKEY01',
      apns_team_id: apns.teamId,
      apns_bundle_id: apns.bundleId,
      fcm_v1_service_account_json: {
        type: 'service_account',
        project_id: 'bench',
        client_email: 'sender@bench.iam.gserviceaccount.com',
        private_key: fcm.privateKeyPem,
      },
      fcm_max_per_second: 0,
    },
  );
  return { id: app.id, key: app.basic_auth_key };
}

export function addDevices(
  api: HttpClient,
  platform: Platform,
  count: number,
  sinkUrl: string,
): Promise<void> {
  return inBatches(count, 2000, 2, async (indexes) => {
    const players = indexes.map((index) => ({
      id: playerIdOf(index),
      external_user_id: userOf(index),
      ...deviceOf(index, platform, sinkUrl),
    }));
    const { ids, errors } = await api.post<{ ids: unknown[]; errors: unknown[] }>('/players/bulk', {
      players,
    });
    if (ids.includes(null)) throw new Error(`A device was refused: ${JSON.stringify(errors[0])}`);
  });
}
