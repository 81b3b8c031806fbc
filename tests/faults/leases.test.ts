import { randomUUID } from 'node:crypto';
import { claimChunks } from '@pushmesh/store/chunks';
import { connectDatabase, pingDatabase, steadyForMs } from '@pushmesh/store/db';
import { takeEndpoint } from '@pushmesh/store/webhooks';
import { Link } from '../../faults/src/link.ts';
import {
  addDevice,
  onCleanup,
  send,
  settled,
  startStack,
  to,
  toEveryone,
  waitFor,
} from '../support/index.ts';

let stack;
beforeAll(async () => {
  stack = await startStack({ services: ['api', 'dispatcher', 'sandbox'] });
});

test('a worker that lost its lease while it waited sends nothing', async () => {
  const { fields } = await stack.sandbox.issueFcm();
  const app = await stack.createApp({ sandbox: false, ...fields });
  await addDevice(app, { platform: 'android' });
  const project = fields.fcm_v1_service_account_json.project_id;
  // Committed only once the lease is gone, so the worker cannot get past its pace before that.
  const db = connectDatabase(stack.databaseUrl, 1);
  onCleanup(() => db.$disconnect());
  const id = await db.$transaction(async (tx) => {
    await tx.$executeRaw`INSERT INTO paces VALUES (${project}, now(), 0, 'fcm')`;
    const id = await send(app, toEveryone);
    await waitFor(async () => {
      const taken = await stack.sql`
        UPDATE chunks SET lease = gen_random_uuid(), lease_expires_at = now() + interval '2.5 s'
        WHERE notification_id = ${id} AND lease IS NOT NULL RETURNING id`;
      return taken.length;
    });
    await tx.$executeRaw`UPDATE paces SET free_at = clock_timestamp() + interval '1.2 s'`;
    return id;
  });
  expect(await settled(app, id)).toMatchObject({ successful: 1 });
  expect(await app.sandbox.counts(id)).toMatchObject({ attempts: 1 });
});

test('right after an outage, lapsed leases are left to their holders', async () => {
  await stack.service('dispatcher').stop();
  const app = await stack.createApp();
  await send(app, to(await addDevice(app)));
  await app.post('/webhooks', { url: app.sandbox.inbox().url, eventTypes: ['order.paid'] });
  await app.post('/events', { type: 'order.paid', data: {} });
  await stack.sql`
    UPDATE chunks SET state = 'leased', lease = gen_random_uuid(), lease_expires_at = due_at WHERE app_id = ${app.id}`;
  const [{ id: endpointId }] = await stack.sql`
    UPDATE endpoints SET lease = gen_random_uuid(), lease_expires_at = now() RETURNING id`;

  const link = await Link.to(Number(new URL(stack.databaseUrl).port));
  const [returned, steady] = [link.carry(stack.databaseUrl), stack.databaseUrl].map((url) =>
    connectDatabase(url),
  );
  onCleanup(() => Promise.all([returned.$disconnect(), steady.$disconnect()]).then(() => link.close()));
  await pingDatabase(returned);
  link.cut();
  await waitFor(() => steadyForMs(returned) < Infinity && pingDatabase(returned));

  async function take(db) {
    const source = { appId: app.id, lane: 'transactional', provider: 'apns', bulk: false };
    const { chunks } = await claimChunks(db, { source, lease: randomUUID(), devices: 500, except: [] });
    const endpoint = await takeEndpoint(db, { endpointId, lease: randomUUID() });
    return { chunks: chunks.length, endpoint: endpoint !== undefined };
  }
  expect(await take(returned)).toEqual({ chunks: 0, endpoint: false });
  expect(await take(steady)).toEqual({ chunks: 1, endpoint: true });
});
