import { expect } from '@jest/globals';
import { waitFor } from './wait.ts';

/** Registers simulated devices and returns their rows. `fields` may be a function of the index. */
export async function addDevices(app, count, options = {}, fields = {}) {
  const rows = app.sandbox
    .devices(count, { appId: app.id, behaviour: 'silent', ...options })
    .map((row, index) => ({ ...row, ...(typeof fields === 'function' ? fields(index) : fields) }));
  for (let start = 0; start < count; start += 2000) {
    const { body } = await app.post('/players/bulk', { players: rows.slice(start, start + 2000) });
    expect(body.errors).toEqual([]);
  }
  return rows;
}

export const addDevice = async (app, options = {}, fields = {}) =>
  (await addDevices(app, 1, options, fields))[0];

export const toEveryone = { included_segments: ['Subscribed Users'] };
export const to = (...devices) => ({ include_player_ids: devices.map(({ id }) => id) });

/** Sends and returns the notification's id. */
export async function send(app, fields, options = {}) {
  const { body } = await app.post('/notifications', { contents: { en: 'Hello' }, ...fields }, options);
  expect(body).toMatchObject({ id: expect.stringMatching(/^[\da-f-]{36}$/) });
  return body.id;
}

/** The notification once `condition` holds for it; by default, once it is complete. */
export const settled = (app, id, condition = (notification) => notification.completed_at) =>
  waitFor(async () => {
    const { body } = await app.get(`/notifications/${id}`);
    return condition(body) && body;
  });

export const sendAndSettle = async (app, fields, options = {}) =>
  settled(app, await send(app, fields, options));

export const deliveryOf = async (app, id, device) =>
  (await app.get(`/notifications/${id}/players/${device.id}`)).body;

/** Waits until retries of the notification are queued, then makes them due, and ends any hold. */
export async function skipWait(app, id) {
  await waitFor(async () => {
    const [{ waiting, busy }] = await app.stack.sql`
      SELECT count(*) FILTER (WHERE state <> 'leased' AND due_at > now())::int AS waiting,
        count(*) FILTER (WHERE state = 'leased' OR due_at <= now())::int AS busy
      FROM chunks WHERE notification_id = ${id}::uuid AND state <> 'finished'`;
    return waiting > 0 && busy === 0;
  });
  // Each try asks again whether the device's local time has come.
  await app.stack.sql`
    UPDATE notifications SET send_after = send_after - interval '2 days'
    WHERE id = ${id}::uuid AND options ? 'delivery_time_of_day'`;
  await app.stack
    .sql`UPDATE credentials SET held_until = now() WHERE app_id = ${app.id}::uuid AND held_until > now()`;
  await app.stack.sql`
    UPDATE chunks SET due_at = now() WHERE notification_id = ${id}::uuid AND state IN ('queued', 'held')`;
}
