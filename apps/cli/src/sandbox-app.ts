import { simulatedDevice, type Behaviour } from '@pushmesh/sandbox';
import { apiClient } from './api-client.ts';
import type { Platform } from './local/platform.ts';

const BULK_LIMIT = 2000;

/** Makes a sandbox app with that many simulated devices of each behaviour, half iOS and half Android. */
export async function createSandboxApp(
  { apiUrl, platformKey }: Platform,
  name: string,
  counts: Partial<Record<Behaviour, number>>,
): Promise<string> {
  const app = await apiClient(apiUrl, platformKey)
    .post('apps', { json: { name, sandbox: true } })
    .json<{ id: string; basic_auth_key: string }>();
  const devices = (Object.entries(counts) as [Behaviour, number][]).flatMap(([behaviour, length]) =>
    Array.from({ length }, (_, index) =>
      simulatedDevice({ appId: app.id, behaviour, platform: index % 2 ? 'android' : 'ios' }),
    ),
  );
  const api = apiClient(apiUrl, app.basic_auth_key);
  for (let from = 0; from < devices.length; from += BULK_LIMIT)
    await api.post('players/bulk', { json: { players: devices.slice(from, from + BULK_LIMIT) } });
  return app.basic_auth_key;
}
