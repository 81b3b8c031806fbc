import { randomUUIDv7 } from 'node:crypto';
import { confirmationTypes, type WebhookFormat } from '@pushmesh/contracts';
import type { ConfirmationMode } from '../apps/apps.ts';
import { asArray, type Database, type Queryable } from '../database.ts';
import type { Endpoint as EndpointRow } from '../generated/client.ts';

/** `until` is in Unix ms. */
export type StoredSecret = { sealed: string; until?: number };

export interface Endpoint extends Omit<EndpointRow, 'format' | 'secrets'> {
  format: WebhookFormat;
  secrets: StoredSecret[];
}

export type EndpointSettings = Partial<
  Pick<
    Endpoint,
    | 'url'
    | 'eventTypes'
    | 'secrets'
    | 'legacySignature'
    | 'maxAttempts'
    | 'maxPerSecond'
    | 'maxInFlight'
    | 'batchSize'
  >
>;

type NewEndpoint = EndpointSettings &
  Pick<Endpoint, 'appId' | 'url' | 'eventTypes' | 'format' | 'secrets'> & { confirmations?: boolean };

export const insertEndpoint = async (db: Queryable, endpoint: NewEndpoint) =>
  (await db.endpoint.create({ data: { ...endpoint, id: randomUUIDv7() } })) as Endpoint;

export const findEndpoint = async (db: Queryable, appId: string, id: string) =>
  (await db.endpoint.findFirst({ where: { id, appId } })) as Endpoint | null;

export const findDestination = async (db: Queryable, appId: string) =>
  (await db.endpoint.findFirst({ where: { appId, confirmations: true } })) as Endpoint | null;

export const findEndpoints = async (db: Queryable, appId: string, limit: number, after?: string) =>
  (await db.endpoint.findMany({
    where: { appId, id: { gt: after } },
    orderBy: { id: 'asc' },
    take: limit,
  })) as Endpoint[];

/** Its deliveries, which can be millions, are left to `purgeOrphanedDeliveries`. */
export const removeEndpoint = (db: Queryable, id: string) => db.endpoint.deleteMany({ where: { id } });

/** Events that will still be tried, in the order of `endpointIds`. */
export async function countPendingEvents(db: Queryable, endpointIds: string[]): Promise<number[]> {
  const rows = await db.$queryRaw<{ count: number }[]>`
    SELECT (SELECT coalesce(sum(coalesce(cardinality(batch), 1)), 0) FROM webhooks_pending WHERE endpoint_id = asked.id)::float8 AS count
    FROM unnest(${asArray(endpointIds, 'uuid')}) WITH ORDINALITY AS asked (id, place) ORDER BY place`;
  return rows.map(({ count }) => count);
}

/** Runs `work` with the endpoint locked, as whoever changes its deliveries must. Gives nothing if it is gone. */
export const withEndpointLocked = <Result>(
  db: Database,
  id: string,
  work: (tx: Queryable, endpoint: Endpoint) => Promise<Result>,
) =>
  db.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM endpoints WHERE id = ${id}::uuid FOR NO KEY UPDATE`;
    const endpoint = await tx.endpoint.findUnique({ where: { id } });
    return endpoint ? work(tx, endpoint as Endpoint) : undefined;
  });

/** Closes the breaker, resets its count and makes everything due. */
async function restart(tx: Queryable, id: string): Promise<void> {
  await tx.$executeRaw`
    UPDATE endpoints SET version = version + 1, disabled_at = NULL,
      free_at = CASE WHEN lease IS NULL THEN now() ELSE free_at END
    WHERE id = ${id}::uuid`;
  await tx.$executeRaw`UPDATE webhooks_pending SET due_at = now() WHERE endpoint_id = ${id}::uuid AND due_at > now()`;
}

async function save(tx: Queryable, id: string, settings: EndpointSettings, restarting: boolean) {
  if (restarting) await restart(tx, id);
  return (await tx.endpoint.update({
    where: { id },
    data: { ...settings, updatedAt: new Date() },
  })) as Endpoint;
}

export const enableEndpoint = (db: Database, id: string) =>
  withEndpointLocked(db, id, (tx) => save(tx, id, {}, true));

/** `decide` sees the endpoint as it is under the lock, and may throw. Another URL is a fresh start. */
export const changeEndpoint = (db: Database, id: string, decide: (endpoint: Endpoint) => EndpointSettings) =>
  withEndpointLocked(db, id, (tx, endpoint) => {
    const settings = decide(endpoint);
    return save(tx, id, settings, (settings.url ?? endpoint.url) !== endpoint.url);
  });

/**
 * Applies the destination, then the mode. The destination keeps its row, so what is pending follows it.
 * Gives nothing, and changes nothing, if the mode would be `webhook` with no destination.
 */
export const saveConfirmations = (
  db: Database,
  appId: string,
  change: { mode?: ConfirmationMode; destination?: Pick<Endpoint, 'url' | 'secrets'> },
) =>
  db.$transaction(async (tx) => {
    const [app] = await tx.$queryRaw<[{ mode: ConfirmationMode }]>`
      SELECT confirmation_mode AS mode FROM apps WHERE id = ${appId}::uuid FOR NO KEY UPDATE`;
    const { mode = app.mode, destination } = change;
    let endpoint = await findDestination(tx, appId);
    if (destination) {
      const fixed = {
        appId,
        confirmations: true,
        format: 'pushmesh' as const,
        eventTypes: [...confirmationTypes],
      };
      endpoint = endpoint
        ? await save(tx, endpoint.id, destination, true)
        : await insertEndpoint(tx, { ...fixed, ...destination });
    }
    if (mode === 'webhook' && !endpoint) return undefined;
    await tx.app.update({ where: { id: appId }, data: { confirmationMode: mode } });
    return { mode, endpointId: endpoint?.id };
  });
