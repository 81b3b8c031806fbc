import { once } from 'node:events';
import { get } from 'node:http';
import { expect } from '@jest/globals';
import pg from 'pg';
import { addDevices, onCleanup, sendAndSettle, to, waitFor } from '../support/index.ts';

/** Pushes to new silent devices, and returns the receipts that they could send. */
export async function pushTo(app, count, fields = {}) {
  const devices = await addDevices(app, count, {}, fields);
  const { id } = await sendAndSettle(app, to(...devices));
  return (await app.sandbox.pushes({ notificationId: id })).map((push) => ({
    app_id: app.id,
    notification_id: id,
    player_id: push.playerId,
    rcpt: push.proof,
    evento: 'recebido',
  }));
}

export async function confirm(api, ...receipts) {
  for (const receipt of receipts) expect((await api.post('/receipts', receipt)).status).toBe(200);
}

/** Polls the feed until it has given `count` rows. Any test's open transaction can delay them. */
export async function readFeed(api, count, since = '') {
  const rows = [];
  let page = { cursor: since };
  await waitFor(async () => {
    page = (await api.get('/receipts', { query: { since: page.cursor } })).body;
    rows.push(...page.data);
    return rows.length >= count;
  });
  return { ...page, data: rows };
}

export const playersOf = (rows) => rows.map((row) => row.player_id);

/** Reads the stream with a parser of its own. `events` holds each message's `id`, `event` and parsed data. */
export async function openStream(apiUrl, key, { lastEventId, query = '', paused = false } = {}) {
  const headers = { authorization: `Bearer ${key}`, ...(lastEventId && { 'last-event-id': lastEventId }) };
  const request = get(`${apiUrl}/api/v1/confirmacoes/stream${query}`, { headers, agent: false });
  onCleanup(() => request.destroy());
  const [response] = await once(request, 'response');
  const stream = {
    response,
    events: [],
    comments: 0,
    lastId: undefined,
    ended: false,
    close: () => request.destroy(),
  };
  let rest = '';
  response.setEncoding('utf8').on('data', (chunk) => {
    const blocks = (rest + chunk).split('\n\n');
    rest = blocks.pop();
    for (const block of blocks) {
      const field = (name) => new RegExp(`^${name}: (.*)$`, 'm').exec(block)?.[1];
      if (block.startsWith(':')) stream.comments++;
      stream.lastId = field('id') ?? stream.lastId;
      if (field('data'))
        stream.events.push({ id: field('id'), event: field('event'), ...JSON.parse(field('data')) });
    }
  });
  response.on('error', () => {}).on('close', () => (stream.ended = true));
  if (paused) response.pause();
  else if (response.statusCode === 200) await waitFor(() => stream.lastId);
  return stream;
}

/** Writes a receipt's event in a transaction that stays open until `commit` is called. */
export async function beginReceipt(app, { notification_id, player_id }) {
  const client = new pg.Client(app.stack.databaseUrl);
  await client.connect();
  onCleanup(() => client.end());
  await client.query('BEGIN');
  await client.query(
    `INSERT INTO events (app_id, type, notification_id, device_id) VALUES ($1, 'delivery.received', $2, $3)`,
    [app.id, notification_id, player_id],
  );
  return () => client.query('COMMIT').then(() => client.end());
}

export const insertEvents = (app, type, count) => app.sql`
  INSERT INTO events (app_id, type, notification_id, device_id)
  SELECT ${app.id}, ${type}, gen_random_uuid(), gen_random_uuid() FROM generate_series(1, ${count})`;
