// Cases of the upgrade that the release's fixture does not hold, added to it in the release's own shapes.
import { randomUUID } from 'node:crypto';
import { migrate } from '@pushmesh/store/db';
import { migrationsFolder } from '../../apps/cli/src/paths.ts';
import { connectSql } from '../support/index.ts';
import { facts, restoreRelease } from '../upgrade/support.ts';

const app = facts.people.id;
const [mixed, toAna, segment] = [randomUUID(), randomUUID(), randomUUID()];
const tagged = (key) => [{ field: 'tag', key, relation: 'exists' }];
let sql;

beforeAll(async () => {
  const url = await restoreRelease('http://127.0.0.1:1');
  sql = connectSql(url);
  const addNotification = (id, cursor, target, audience) => sql`
    INSERT INTO notifications (id, app_id, request_id, send_after, plan_cursor, ttl_seconds, local_time_seconds,
      throttle_per_minute, capped, estimate, lane, content, target, audience)
    VALUES (${id}, ${app}, ${id}, '2999-01-01', ${cursor}, 60, 78300, 5, true, 0, 'marketing', '{}', ${target},
      ${audience})`;

  await sql`
    INSERT INTO segments (id, app_id, name, rule)
    VALUES (${segment}, ${app}, 'Here', ${JSON.stringify([tagged('here')])})`;
  await addNotification(
    mixed,
    0,
    { target: 'segments', included_segments: ['Here', 'Away'], excluded_segments: ['Inactive Users'] },
    { kind: 'rule', include: [tagged('here'), tagged('away')], exclude: [tagged('inactive')] },
  );
  await addNotification(toAna, null, { target: 'external_user_ids' }, { kind: 'users', ids: ['ana'] });
  await sql`
    INSERT INTO chunks (id, notification_id, app_id, first_seq, last_seq, due_at, size, attempt, bulk, lane,
      provider, device_seqs)
    SELECT ${toAna}, ${toAna}, ${app}, min(seq), max(seq), '2999-01-01', count(*), 1, false, 'marketing', 'apns',
      array_agg(seq ORDER BY seq)
    FROM devices WHERE app_id = ${app} AND external_user_id IN ('ana', 'bea')`;
  await migrate(url, migrationsFolder);
});

test("of a send's segments, one that exists becomes a reference, and only the deleted one's rule is kept", async () => {
  const [{ target }] = await sql`SELECT target FROM notifications WHERE id = ${mixed}`;
  expect(target).toEqual({
    target: 'segments',
    included_segments: [
      { name: 'Here', id: segment },
      { name: 'Away', copiedRule: [tagged('away')] },
    ],
    excluded_segments: [{ name: 'Inactive Users' }],
  });
  expect(await sql`SELECT segment_id FROM segment_uses WHERE holder_id = ${mixed}`).toEqual([
    { segment_id: segment },
  ]);
});

test('options and user ids keep their values', async () => {
  expect(await sql`SELECT options, audience FROM notifications WHERE id = ${toAna}`).toEqual([
    {
      options: {
        ttl: 60,
        delayed_option: 'timezone',
        delivery_time_of_day: '21:45:00',
        throttle_rate_per_minute: 5,
        enable_frequency_cap: true,
      },
      audience: { kind: 'users', aliases: { external_id: ['ana'] } },
    },
  ]);
});

test("a device that waits for a former user's push is marked, so that its try checks again", async () => {
  expect(
    await sql`
      SELECT DISTINCT external_user_id FROM devices
      WHERE app_id = ${app} AND left_user_at > now() - interval '10 min'`,
  ).toEqual([{ external_user_id: 'bea' }]);
});
