// The sending package as a worker uses it: on a database of its own, with no api and no dispatcher.
import { randomUUID } from 'node:crypto';
import { sendFields } from '@pushmesh/contracts';
import { createSending, planDueNotifications, Refusal } from '@pushmesh/sending';
import { connectDatabase } from '@pushmesh/store/db';
import { connectSql, createDatabase, onCleanup } from '../support/index.ts';

const odd = (value) => JSON.stringify([[{ field: 'tag', key: 'odd', relation: '=', value }]]);

async function setUp(devices) {
  const url = await createDatabase();
  const [db, sql] = [connectDatabase(url), connectSql(url)];
  onCleanup(() => db.$disconnect());
  const app = { id: randomUUID(), endpoints: [] };
  await sql`
    INSERT INTO apps (id, name, sandbox, sealed_identity_secret, sealed_proof_key, allowed_dimensions)
    VALUES (${app.id}, 'App', false, '', '', '{}')`;
  await sql`
    INSERT INTO devices (id, app_id, token_key, token, provider, device_type, created_at, last_active_at,
      registered_at, tags)
    SELECT gen_random_uuid(), ${app.id}, gen_random_uuid(), n, 'apns', 0, now(), now(), now(),
      jsonb_build_object('odd', (n % 2)::text)
    FROM generate_series(1, ${devices}::int) AS n`;
  await sql`INSERT INTO segments (id, app_id, name, rule) VALUES (${randomUUID()}, ${app.id}, 'Half', ${odd('1')})`;

  const jobs = [];
  const queues = { wakeDispatcher: (job) => jobs.push(job), announce() {} };
  const services = { db, queues, log: { info() {}, warn: console.warn } };
  const sending = createSending(services);
  const prepare = (fields) =>
    sending.prepare({
      app,
      requestId: randomUUID(),
      fields: sendFields.parse({ contents: { en: 'Hi' }, included_segments: ['Half'], ...fields }),
    });
  return { db, sql, app, jobs, services, sending, prepare };
}

test("a send commits or rolls back with its caller's transaction", async () => {
  const { db, sql, app, jobs, sending, prepare } = await setUp(4);
  const send = await prepare({});
  const failing = db.$transaction(async (tx) => {
    await sending.acceptIn(tx, send);
    throw new Error('The step failed');
  });
  await expect(failing).rejects.toThrow('The step failed');
  expect(await sql`SELECT id FROM notifications`).toEqual([]);

  await db.$transaction((tx) => sending.acceptIn(tx, send));
  sending.wake(send);
  expect(await sql`SELECT id, estimate FROM notifications`).toEqual([
    { id: send.notification.id, estimate: 2 },
  ]);
  expect(jobs).toEqual([{ kind: 'plan', appId: app.id, lane: 'marketing' }]);
});

test('a scheduled send is refused if its segment is deleted while it is being accepted', async () => {
  const { sql, sending, prepare } = await setUp(4);
  const send = await prepare({ send_after: '2099-01-01' });
  await sql`DELETE FROM segments`;
  const refusal = await sending.accept(send).catch((error) => error);
  expect([refusal instanceof Refusal, refusal.code]).toEqual([true, 'unknown_segment']);
  expect(await sql`SELECT id FROM notifications`).toEqual([]);
});

test('a campaign keeps the rule of its first page for all the others', async () => {
  const { sql, app, jobs, services, sending, prepare } = await setUp(20_010);
  await sending.accept(await prepare({ send_after: '2099-01-01' }));
  await sql`UPDATE notifications SET send_after = now() - interval '1 s'`;
  await sql`UPDATE segments SET rule = ${odd('0')}`;

  const afterOnePage = {
    get aborted() {
      return jobs.length > 0;
    },
  };
  await planDueNotifications(services, app, 'marketing', afterOnePage);
  expect(await sql`SELECT recipients FROM notifications`).toEqual([{ recipients: 10_000 }]);
  await sql`UPDATE segments SET rule = ${odd('1')}`;
  await planDueNotifications(services, app, 'marketing', new AbortController().signal);
  expect(
    await sql`
      SELECT tags ->> 'odd' AS odd, count(*)
      FROM chunks, unnest(device_seqs) AS member JOIN devices ON seq = member
      GROUP BY 1`,
  ).toEqual([{ odd: '0', count: 10_005 }]);
});
