import type { NotificationView } from '@pushmesh/contracts';
import got from 'got';
import type { Expected, Sent } from './judge.ts';
import { services, type Rig } from './rig.ts';
import type { Tenant } from './tenant.ts';
import { holdsInTime } from './wait.ts';

const PAGE = 300;
const QUEUE = 'bull:{pushmesh-transactional}';

/** Each notification as the api and the simulated providers saw it. */
export async function readSent({ sandbox }: Rig, tenant: Tenant, accepted: Map<string, Expected>) {
  // In webhook mode, notifications cannot be read.
  await tenant.api.put('confirmacoes', { json: { modo: 'consulta' } });
  const sent: Sent[] = [];
  for (const [id, expected] of accepted) {
    const api = await tenant.api.get(`notifications/${id}`).json<NotificationView>();
    sent.push({ expected, api, providers: await sandbox.counts(id) });
  }
  return sent;
}

export async function readDroppedIds({ api, size }: Tenant): Promise<string[]> {
  const ids: string[] = [];
  for (let offset = 0; offset < size; offset += PAGE) {
    const { players } = await api
      .get('players', { searchParams: { limit: PAGE, offset } })
      .json<{ players: { id: string; invalid_identifier: boolean }[] }>();
    ids.push(...players.filter((player) => player.invalid_identifier).map(({ id }) => id));
  }
  return ids;
}

export async function findUnready({ sides }: Rig): Promise<string[]> {
  const complaints: string[] = [];
  for (const side of sides)
    for (const service of services) {
      const ask = () =>
        got(`${side[service].url}/readyz`, { timeout: { request: 5000 }, retry: { limit: 0 } });
      if (!(await holdsInTime(ask))) complaints.push(`${service} ${side.name} did not become ready`);
    }
  return complaints;
}

/** The sweep would hide queues that never recover, so this asks Redis whether a send's job comes and goes. */
export async function queuesWork({ redisClient }: Rig, send: () => Promise<void>): Promise<boolean> {
  const jobsSoFar = () => redisClient.get(`${QUEUE}:id`);
  const isEmpty = async () => (await redisClient.exists(`${QUEUE}:wait`, `${QUEUE}:active`)) === 0;
  const before = await jobsSoFar();
  const isAdded = async () => {
    await send();
    return (await jobsSoFar()) !== before;
  };
  return (await holdsInTime(isAdded)) && holdsInTime(isEmpty);
}
