// Work is measured in rows read, which no slow machine changes.
import { randomUUID } from 'node:crypto';
import { listRule } from '@pushmesh/contracts';
import { readAudiencePage } from '@pushmesh/store/audiences';
import { connectDatabase } from '@pushmesh/store/db';
import { findDevices, walkDevices } from '@pushmesh/store/devices';
import { readInboxRange } from '@pushmesh/store/inbox';
import { changeMembers, purgeListVersion } from '@pushmesh/store/lists';
import { findNotifications } from '@pushmesh/store/notifications';
import { findCampaigns } from '@pushmesh/store/operators';
import { catchUp, findAppsToCount } from '@pushmesh/store/reports';
import { eraseUser, externalAlias } from '@pushmesh/store/users';
import {
  countPendingEvents,
  enableEndpoint,
  purgeEvents,
  readWebhookHealth,
  makeRestDue,
  replayDeliveries,
  saveDestination,
} from '@pushmesh/store/webhooks';
import { connectSql, createDatabase, onCleanup, waitFor } from '../support/index.ts';

/** A database with no services, one app and its destination. */
async function openDatabase() {
  const url = await createDatabase();
  const [db, sql] = [connectDatabase(url, 2), connectSql(url)];
  onCleanup(() => db.$disconnect());
  const [app, endpoint] = [randomUUID(), randomUUID()];
  await sql`
    INSERT INTO apps (id, name, sealed_identity_secret, sealed_proof_key, allowed_dimensions) VALUES (${app}, '', '', '', '{}')`;
  await sql`
    INSERT INTO endpoints (id, app_id, confirmations, url, event_types, format, secrets)
    VALUES (${endpoint}, ${app}, true, '', '{}', 'pushmesh', '[]')`;
  // One id a minute, from 2020 on.
  await sql`CREATE FUNCTION old_id(n int) RETURNS uuid RETURN rpad('0' || to_hex(1577836800000 + n * 60000::bigint), 32, '0')::uuid`;

  /** How many rows of `table` the work reads. Its own transactions become part of the one that counts. */
  async function rowsRead(table, work) {
    await sql`ANALYZE`;
    return db.$transaction(async (tx) => {
      const count = async () => {
        const [{ rows }] = await tx.$queryRaw`
          SELECT (seq_tup_read + idx_tup_fetch)::float8 AS rows FROM pg_stat_xact_user_tables WHERE relname = ${table}`;
        return rows;
      };
      const before = await count();
      await work(
        new Proxy(tx, { get: (_, key) => (key === '$transaction' ? (inner) => inner(tx) : tx[key]) }),
      );
      return (await count()) - before;
    });
  }
  return { db, sql, app, endpoint, rowsRead };
}

test('a step of the retention does not read the whole webhook log', async () => {
  const { sql, app, endpoint, rowsRead } = await openDatabase();
  await sql`
    INSERT INTO events (id, app_id, type, created_at) SELECT old_id(n), ${app}, 'old', '2020-01-01' FROM generate_series(1, 2000) n`;
  await sql`
    INSERT INTO webhook_deliveries (endpoint_id, id, status, data_bytes, batch)
    SELECT ${endpoint}, old_id(n), 'delivered', 0, CASE WHEN n % 100 = 0 THEN ARRAY[old_id(n - 1)] END
    FROM generate_series(1, 50000) n`;
  expect(await rowsRead('webhooks_delivered', (db) => purgeEvents(db, 30))).toBeLessThan(5000);
  expect(await sql`SELECT count(*) FROM webhooks_delivered`).toEqual([{ count: 48_000 }]);
});

test('an erasure reads only the stored answers that name the user', async () => {
  const { sql, app, rowsRead } = await openDatabase();
  await sql`
    INSERT INTO idempotency_keys SELECT ${app}, n, '', '{}', format('{"errors":{"invalid_external_user_ids":["user-%s"]}}', n)
    FROM generate_series(1, 5000) n`;
  expect(
    await rowsRead('idempotency_keys', (db) => eraseUser(db, app, externalAlias('user-7'))),
  ).toBeLessThan(10);
  expect(await sql`SELECT key_hash FROM idempotency_keys WHERE body NOT LIKE '%user-%'`).toEqual([
    { key_hash: '7' },
  ]);
});

test('an erasure finds a scheduled user whatever characters the id holds, also in a list already rewritten', async () => {
  const { db, sql, app } = await openDatabase();
  const users = ['first', 'a"b\\c/d', '50%_', 'tab\t\n\u0001\u007f\u2028', 'é😀'];
  await sql`
    INSERT INTO notifications (id, app_id, request_id, send_after, plan_cursor, options, estimate, lane, content, target, audience)
    VALUES (old_id(1), ${app}, ${app}, '2999-01-01', 0, '{"ttl":0}', 0, 'transactional', '{}', '{}', ${{ kind: 'users', aliases: { external_id: [...users, 'kept'] } }})`;
  for (const user of users) expect(await eraseUser(db, app, externalAlias(user))).toBe(true);
  expect(await sql`SELECT audience #> '{aliases,external_id}' AS ids FROM notifications`).toEqual([
    { ids: ['kept'] },
  ]);
});

test('a total that is not kept looks 10,000 rows past the offset, and says when there are more', async () => {
  const { db, sql, app } = await openDatabase();
  await sql`
    INSERT INTO devices (id, app_id, token_key, created_at, last_active_at, registered_at, device_type, provider, token)
    SELECT old_id(n), ${app}, old_id(n), now(), now(), now(), 0, 'apns', n FROM generate_series(1, 10500) n`;
  await sql`
    INSERT INTO notifications (id, app_id, request_id, send_after, options, estimate, lane, content, target)
    SELECT old_id(n), ${app}, ${app}, now(), '{"ttl":0}', 0, 'marketing', '{}', '{}' FROM generate_series(1, 10500) n`;
  for (const find of [findDevices, findNotifications, findCampaigns]) {
    const pageAt = (offset) => find(db, app, { limit: 1, offset, updatedSince: new Date(0) });
    expect(await Promise.all([0, 300, 500, 2 ** 31 - 1].map(pageAt))).toMatchObject([
      { total: 10_000, totalIsLowerBound: true },
      { total: 10_300, totalIsLowerBound: true },
      { total: 10_500, totalIsLowerBound: false },
      { total: 10_500, totalIsLowerBound: false },
    ]);
  }
  expect((await findDevices(db, app, { limit: 1, offset: 0 })).total).toBe(10_500);
});

test('a page by cursor does not read the rows before it, though they changed in the same instant', async () => {
  const { sql, app, rowsRead } = await openDatabase();
  const at = new Date();
  await sql`
    INSERT INTO devices (id, app_id, token_key, created_at, updated_at, last_active_at, registered_at, device_type, provider, token)
    SELECT old_id(n), ${app}, old_id(n), now(), ${at}, now(), now(), 0, 'apns', n FROM generate_series(1, 25000) n`;
  await sql`
    INSERT INTO notifications (id, app_id, request_id, created_at, updated_at, send_after, options, estimate, lane, content, target)
    SELECT old_id(n), ${app}, ${app}, ${at}, ${at}, now(), '{"ttl":0}', 0, 'marketing', '{}', '{}' FROM generate_series(1, 25000) n`;
  const [{ id }] = await sql`SELECT old_id(12500) AS id`;
  for (const [table, find] of [
    ['devices', findDevices],
    ['notifications', findNotifications],
  ] as const) {
    const page = { limit: 50, offset: 0, cursor: { id, seq: 12_500, at: at.getTime() } };
    expect(await rowsRead(table, (db) => find(db, app, page))).toBeLessThan(500);
    // Its total counts 10,000 rows.
    expect(await rowsRead(table, (db) => find(db, app, { ...page, updatedSince: new Date(0) }))).toBeLessThan(
      10_500,
    );
  }
});

const waitForTagSearch = ({ db, sql }) =>
  waitFor(async () => {
    await db.$executeRaw`SELECT pg_stat_force_next_flush()`;
    return (
      await sql`SELECT FROM pg_stat_user_indexes WHERE indexrelname = 'devices_by_tag' AND idx_scan > 0`
    ).length;
  });

test('an audience with a rare tag is read without the rest of the app, in pages of any size', async () => {
  const { db, sql, app } = await openDatabase();
  await sql`
    INSERT INTO devices (id, app_id, token_key, created_at, last_active_at, registered_at, device_type, provider, token, tags, visitor)
    SELECT old_id(n), ${app}, old_id(n), now(), now(), now(), 0, 'apns', n,
      jsonb_build_object('city', (n % 1000)::text, 'plan', 'pro'), n = 7
    FROM generate_series(1, 5000) n`;
  async function pagesOf(key, value, atMost) {
    const audience = { kind: 'rule', include: [[{ field: 'tag', relation: '=', key, value }]] };
    const pages = [];
    for (let cursor = 0; cursor !== null;) {
      const page = await readAudiencePage(db, { appId: app, audience, cursor, now: new Date() }, atMost);
      pages.push({ read: page.read, seqs: page.groups.flatMap(({ seqs }) => seqs) });
      cursor = page.nextCursor;
    }
    return pages;
  }
  expect(await pagesOf('city', '7', 3)).toEqual([
    { read: 3, seqs: [1007, 2007, 3007] },
    { read: 1, seqs: [4007] },
  ]);
  expect(await pagesOf('city', 'none', 3)).toEqual([{ read: 0, seqs: [] }]);
  expect((await pagesOf('plan', 'pro', 5000)).flatMap(({ seqs }) => seqs)).toHaveLength(4999);
  await waitForTagSearch({ db, sql });
});

/** Devices 1 to `count`. Each thousandth is in the same city, and those after `visitorsAfter` are visitors. */
const addCityDevices = ({ sql, app }, count, visitorsAfter = count) => sql`
  INSERT INTO devices (id, app_id, token_key, created_at, last_active_at, registered_at, device_type, provider, token, tags, visitor)
  SELECT old_id(n), ${app}, old_id(n), now(), now(), now(), 0, 'apns', n,
    jsonb_build_object('city', (n % 1000)::text), n > ${visitorsAfter}::int
  FROM generate_series(1, ${count}::int) n`;
const inCity = (value) => ({
  kind: 'rule',
  include: [[{ field: 'tag', relation: '=', key: 'city', value }]],
});

test("an inbox finds a rare tag's devices by the index, and misses no visitor", async () => {
  const database = await openDatabase();
  await addCityDevices(database, 26_000, 5000);
  const range = { appId: database.app, audience: inCity('7'), now: new Date(), last: null };
  const seqs = [];
  for (let cursor = 0; cursor !== null;) {
    const page = await readInboxRange(database.db, { ...range, cursor });
    seqs.push(...page.groups.flatMap((group) => group.seqs));
    cursor = page.stoppedAt;
  }
  expect(seqs.sort((a, b) => a - b)).toEqual(Array.from({ length: 26 }, (_, index) => index * 1000 + 7));
  await waitForTagSearch(database);
});

test('an export can stop at a page with no match, and limits a batch by the size of its text', async () => {
  const database = await openDatabase();
  const { db, sql, app } = database;
  const sizesOf = async (audience) =>
    (await Array.fromAsync(walkDevices(db, app, audience))).map((batch) => batch.length);
  await addCityDevices(database, 30);
  expect(await sizesOf(inCity('none'))).toEqual([0]);
  // JSON writes each of these characters as six.
  await sql`UPDATE devices SET tags = jsonb_build_object('note', repeat(chr(1), 40000))`;
  expect(await sizesOf({ kind: 'rule', include: [[]] })).toEqual([17, 13]);
});

test('a report that is up to date learns so without reading its last commit of receipts', async () => {
  const { db, sql, app, rowsRead } = await openDatabase();
  const addReceipts = (count) => sql`
    INSERT INTO events (app_id, type, notification_id, device_id)
    SELECT ${app}, 'delivery.received', old_id(1), gen_random_uuid() FROM generate_series(1, ${count}::int)`;
  for (const count of [1, 1000]) {
    await addReceipts(count);
    expect(await findAppsToCount(db)).toEqual([app]);
    await waitFor(() => catchUp(db, app));
    expect(await findAppsToCount(db)).toEqual([]);
  }
  expect(await rowsRead('events', findAppsToCount)).toBeLessThan(10);
});

test('a long backlog is estimated, and a short one beside it counted', async () => {
  const { db, sql, app, endpoint } = await openDatabase();
  const short = randomUUID();
  // Wide rows, so that the sample is a part of the queue.
  await sql`
    INSERT INTO webhooks_pending (endpoint_id, id, data_bytes, request)
    SELECT ${endpoint}, old_id(n), 0, to_json(repeat('x', 150)) FROM generate_series(1, 150000) n`;
  await sql`INSERT INTO webhooks_pending (endpoint_id, id, data_bytes, batch) VALUES (${short}, old_id(3), 0, ARRAY[old_id(1), old_id(2)])`;
  const [long, counted] = await countPendingEvents(db, app, [endpoint, short]);
  expect([long.exact, counted]).toEqual([false, { events: 2, exact: true }]);
  for (const estimate of [long.events, (await readWebhookHealth(db)).backlog])
    expect(Math.abs(estimate / 150_000 - 1)).toBeLessThan(0.1);
});

test('enabling an endpoint, or setting its destination, makes due more than one transaction holds', async () => {
  const { db, sql, app, endpoint } = await openDatabase();
  await sql`INSERT INTO webhooks_pending (endpoint_id, id, data_bytes) SELECT ${endpoint}, old_id(n), 0 FROM generate_series(1, 12000) n`;
  for (const restart of [
    () => enableEndpoint(db, endpoint),
    async () => {
      expect((await saveDestination(db, app, { url: '', secrets: [] })).moreWaiting).toBe(true);
      await makeRestDue(db, endpoint);
    },
  ]) {
    await sql`UPDATE webhooks_pending SET due_at = now() + interval '1 hour'`;
    await restart();
    expect(await sql`SELECT count(*) FROM webhooks_pending WHERE due_at <= now()`).toEqual([
      { count: 12_000 },
    ]);
  }
});

test('a replay does not read what was given up long before its span', async () => {
  const { sql, app, endpoint, rowsRead } = await openDatabase();
  await sql`
    INSERT INTO events (id, app_id, type, created_at)
    SELECT old_id(n), ${app}, 'old', '2020-01-01Z'::timestamptz + n * interval '1 min' FROM generate_series(1, 7200) n`;
  await sql`INSERT INTO webhook_deliveries (endpoint_id, id, status, data_bytes) SELECT ${endpoint}, id, 'given_up', 0 FROM events`;
  const since = new Date('2020-01-05T23:58Z');
  expect(await rowsRead('events', (db) => replayDeliveries(db, endpoint, { since }))).toBeLessThan(200);
  expect(await sql`SELECT count(*) FROM webhooks_pending`).toEqual([{ count: 3 }]);
});

test("an erasure reads only its user's events", async () => {
  const { sql, app, rowsRead } = await openDatabase();
  await sql`INSERT INTO users (id, app_id, external_id, created_at) VALUES (old_id(7), ${app}, 'ana', now())`;
  await sql`
    INSERT INTO events (app_id, type, user_id, device_id)
    SELECT ${app}, 'any', CASE WHEN n % 2 = 1 THEN old_id(n) END, CASE WHEN n % 2 = 0 THEN old_id(n) END
    FROM generate_series(1, 20000) n`;
  const ana = { label: 'external_id', value: 'ana' };
  expect(await rowsRead('events', (db) => eraseUser(db, app, ana))).toBeLessThan(10);
  expect(await sql`SELECT count(*) FROM events`).toEqual([{ count: 19_999 }]);
});

describe('lists', () => {
  async function addVersion({ sql, app }, size, state = 'current') {
    const id = randomUUID();
    await sql`
      INSERT INTO list_versions (id, app_id, segment_id, state, size, expires_at)
      VALUES (${id}, ${app}, ${id}, ${state}, ${size}, CASE WHEN ${state} <> 'current' THEN now() - interval '1 s' END)`;
    await sql`INSERT INTO list_members SELECT ${id}, 'user-' || 7 * n FROM generate_series(1, ${size}::int) n`;
    return id;
  }

  test('a short list is read in pages, and without the rest of its app', async () => {
    const opened = await openDatabase();
    const { db, sql, app: appId } = opened;
    await sql`
      WITH people AS (
        INSERT INTO users (id, app_id, created_at, external_id)
        SELECT old_id(n), ${appId}, now(), 'user-' || n FROM generate_series(1, 1000) n
        RETURNING id, external_id
      )
      INSERT INTO devices (id, app_id, token_key, token, created_at, updated_at, last_active_at, registered_at,
        device_type, provider, user_id, external_user_id)
      SELECT id, ${appId}, id, id, now(), now(), now(), now(), 0, 'apns', id, external_id FROM people`;
    const audience = { kind: 'rule', include: listRule(await addVersion(opened, 10)) };
    const pageAfter = (cursor) => readAudiencePage(db, { appId, audience, cursor, now: new Date() }, 6);
    const first = await pageAfter(0);
    expect(first).toMatchObject({ groups: [{ size: 6 }], read: 6, left: 4 });
    expect(await pageAfter(first.nextCursor)).toMatchObject({
      groups: [{ size: 4 }],
      read: 4,
      nextCursor: null,
    });
  });

  test('a change and an erasure read only their own members, and old ones go once no send reads them', async () => {
    const opened = await openDatabase();
    const { db, sql, app, rowsRead } = opened;
    const [current, read] = [await addVersion(opened, 3), await addVersion(opened, 3, 'retired')];
    await sql`ANALYZE`;
    const many = Array.from({ length: 1000 }, (_, n) => `new-${n}`);
    const added = await db.$transaction(async (tx) => {
      const scans = () =>
        tx.$queryRaw`SELECT seq_scan FROM pg_stat_xact_user_tables WHERE relname = 'list_members'`;
      const before = await scans();
      const counts = await changeMembers(tx, current, many, []);
      expect(await scans()).toEqual(before);
      return counts.added;
    });
    expect(added).toBe(1000);
    const abandoned = await addVersion(opened, 20_002, 'uploading');
    expect(
      await rowsRead('list_members', (tx) => changeMembers(tx, abandoned, ['a'], ['user-7'])),
    ).toBeLessThan(10);
    expect(await rowsRead('list_members', (tx) => eraseUser(tx, app, externalAlias('user-14')))).toBeLessThan(
      20,
    );

    await sql`
      INSERT INTO notifications (id, app_id, request_id, send_after, bulk, estimate, lane, options, content, target,
        plan_cursor, audience)
      VALUES (${app}, ${app}, ${app}, now(), true, 1, 'marketing', '{}', '{}', '{}', 1,
        ${JSON.stringify({ kind: 'rule', include: listRule(read) })}::text::json)`;
    async function keptAfterPurge() {
      await sql`UPDATE list_versions SET expires_at = now() - interval '1 s' WHERE state <> 'current'`;
      while (await purgeListVersion(db, new AbortController().signal));
      const kept = await sql`SELECT id FROM list_versions UNION SELECT version_id FROM list_members`;
      return new Set(kept.map(({ id }) => id));
    }
    expect(await keptAfterPurge()).toEqual(new Set([current, read]));
    await sql`UPDATE notifications SET plan_cursor = NULL`;
    expect(await keptAfterPurge()).toEqual(new Set([current]));
  });
});
