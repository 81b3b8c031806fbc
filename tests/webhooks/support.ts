import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { expect } from '@jest/globals';
import { addDevice, certificate, onCleanup, send, to, waitFor } from '../support/index.ts';

export const hmacHex = (secret, text) => createHmac('sha256', secret).update(text).digest('hex');

/** Subscribes a new inbox, which from then on refuses a wrong signature. `url` names another receiver. */
export async function subscribe(app, fields = {}, base = '/api/v1') {
  const inbox = app.sandbox.inbox();
  const created = await app.post(`${base}/webhooks`, {
    url: inbox.url,
    eventTypes: ['order.paid'],
    ...fields,
  });
  expect(created).toMatchObject({ status: 201 });
  await inbox.setSecrets(created.body.secret);
  return { ...created.body, inbox, path: `${base}/webhooks/${created.body.id}` };
}

/** Switches the app to webhook mode, with a new inbox as its destination. */
export async function confirmTo(app) {
  const inbox = app.sandbox.inbox();
  const { body } = await app.put('/confirmacoes', { modo: 'webhook', url: inbox.url });
  await inbox.setSecrets(body.segredo);
  const { id } = (await app.get('/webhooks')).body.data.find(({ confirmations }) => confirmations);
  return { id, inbox, secret: body.segredo, path: `/webhooks/${id}` };
}

export async function publish(app, data = {}, type = 'order.paid') {
  const published = await app.post('/events', { type, data });
  expect(published).toMatchObject({ status: 200 });
  return published.body.id;
}

/** Makes many events in one commit, as a campaign's receipts do. */
export const flood = (app, count, type = 'order.paid') => app.sql`
  INSERT INTO events (app_id, type, data) SELECT ${app.id}::uuid, ${type}, json_build_object('n', n)
  FROM generate_series(1, ${count}::int) AS n`;

/** Pushes to a new device that clicks, which makes each of the three confirmations once. */
export async function pushAndClick(app, fields = {}) {
  const device = await addDevice(app, { behaviour: 'clicks' }, fields);
  const id = await send(app, to(device));
  await waitFor(
    async () => (await app.sql`SELECT FROM events WHERE notification_id = ${id}::uuid`).length === 3,
  );
  return { id, device };
}

/** The inbox's requests, each with its body as `json`, once there are at least `count`. */
export const arrivals = (inbox, count) =>
  waitFor(async () => {
    const requests = await inbox.requests();
    return (
      requests.length >= count && requests.map((request) => ({ ...request, json: JSON.parse(request.body) }))
    );
  });

export const deliveries = async (app, { path }, query = {}) =>
  (await app.get(`${path}/deliveries`, { query })).body.data;

/** The endpoint as the api shows it, once `condition` holds and no sender is at work on it. */
export const resting = (app, { id, path }, condition = ({ pending }) => pending === 0) =>
  waitFor(async () => {
    if (!condition((await app.get(path)).body)) return false;
    const [{ lease }] = await app.sql`SELECT lease FROM endpoints WHERE id = ${id}::uuid`;
    if (lease) return false;
    // The view takes several statements, so the first one may have straddled the sender's last commit.
    const { body } = await app.get(path);
    return condition(body) && body;
  });

/** The only delivery, once it has had `count` attempts. */
export const attempted = (app, endpoint, count) =>
  waitFor(async () => (await deliveries(app, endpoint)).find(({ attempts }) => attempts.length >= count));

export const makeDue = (app, { id }) =>
  app.sql`UPDATE webhooks_pending SET due_at = now() WHERE endpoint_id = ${id}::uuid`;

/** An https server on loopback. `answer` gets each request once its body has arrived. */
export async function startReceiver(answer = (_, response) => response.end(), tls = certificate) {
  const requests = [];
  const server = createServer(tls, (request, response) => {
    void buffer(request).then(
      (body) => {
        requests.push({ path: request.url, headers: request.headers, body: body.toString(), at: Date.now() });
        return answer(requests.at(-1), response);
      },
      () => {},
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { url: `https://127.0.0.1:${port}`, port, requests, server };
}

/** Copies a subscription, past any limit of the api. Gives the copies' ids. */
export async function copyEndpoint(app, { id }, count) {
  const copies = await app.sql`
    INSERT INTO endpoints (id, app_id, url, event_types, format, secrets, batch_size, paused_until)
    SELECT new_uuid_v7(), app_id, url, event_types, format, secrets, batch_size, paused_until
    FROM endpoints, generate_series(1, ${count}::int)
    WHERE id = ${id}::uuid
    RETURNING id`;
  return copies.map((copy) => copy.id);
}
