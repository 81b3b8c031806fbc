import { addMember } from '../operators/support.ts';
import { createApp, waitFor } from '../support/index.ts';
import { confirm, insertEvents, openStream, playersOf, pushTo, readFeed } from './support.ts';

const open = (app, options = {}, key = app.key) => openStream(app.stack.apiUrl, key, options);
const streamsOf = async (app) => (await app.get('/confirmacoes')).body.streams_ativos;

// Opened first and looked at last, so that the wait for a heartbeat costs nothing.
const idle = await open(await createApp());

test("the stream carries the three confirmations with the spec's keys, from the moment it opens", async () => {
  const app = await createApp();
  await confirm(app.keyless, ...(await pushTo(app, 1)));
  await readFeed(app, 1);
  const stream = await open(app);
  expect(stream.response.headers).toMatchObject({
    'content-type': 'text/event-stream; charset=utf-8',
    'x-pm-request-id': expect.any(String),
  });

  const [receipt] = await pushTo(app, 1);
  await confirm(app.keyless, { ...receipt, evento: 'clique' });
  await waitFor(() => stream.events.length >= 3);
  const common = (evento) => ({
    id: expect.any(String),
    event: evento,
    evento,
    app_id: app.id,
    notification_id: receipt.notification_id,
    quando: expect.stringMatching(/\.\d{3}\+00:00$/),
    canal: 'stream',
  });
  expect(stream.events).toEqual([
    { ...common('notification.completed'), successful: 1, failed: 0, errored: 0, recipients: 1 },
    { ...common('delivery.received'), player_id: receipt.player_id },
    { ...common('delivery.clicked'), player_id: receipt.player_id },
  ]);
  expect(idle.events).toEqual([]);
});

test('a stream resumes from its last id, also if it was cut before any event, and the header beats `since`', async () => {
  const app = await createApp();
  const first = await open(app);
  first.close();
  await insertEvents(app, 'delivery.received', 3);

  const second = await open(app, { query: `?since=${first.lastId}` });
  await waitFor(() => second.events.length === 3);
  const third = await open(app, { query: `?since=${first.lastId}`, lastEventId: second.events[0].id });
  await waitFor(() => third.events.length >= 2);
  expect(third.events).toEqual(second.events.slice(1));

  const { status, body } = await app.get('/confirmacoes/stream', { headers: { 'last-event-id': '7' } });
  expect([status, body.explain.field]).toEqual([400, 'Last-Event-ID']);
});

test('an open stream stops naming devices when the app switches that off', async () => {
  const app = await createApp();
  const stream = await open(app);
  await app.platform.put(`/apps/${app.id}`, { allowed_dimensions: ['country'] });
  await insertEvents(app, 'delivery.received', 1);
  expect(await waitFor(() => stream.events[0])).not.toHaveProperty('player_id');
});

test('a stream ends, with no further event, when its key is revoked or its operator loses the app', async () => {
  const app = await createApp();
  const keys = `/apps/${app.id}/keys`;
  const { id, key } = (await app.platform.post(keys, { name: 'Reader', scopes: ['receipts:read'] })).body;
  const member = await addMember(app, 'viewer');
  const [kept, ...refused] = await Promise.all(
    [app.key, key, member.token].map((each) => open(app, { query: `?app_id=${app.id}` }, each)),
  );
  expect(refused.map(({ response }) => response.statusCode)).toEqual([200, 200]);

  await app.platform.delete(`${keys}/${id}`);
  await app.platform.patch(`/operators/${member.id}`, { roles: {} });
  await insertEvents(app, 'delivery.received', 1);
  await waitFor(() => kept.events.length === 1 && refused.every(({ ended }) => ended));
  expect(refused.flatMap(({ events }) => events)).toEqual([]);
  expect(await streamsOf(app)).toBe(1);
});

test('an app has at most 20 streams, also when they open at once, and a closed one frees its place', async () => {
  const app = await createApp();
  expect((await app.request('HEAD', '/confirmacoes/stream')).status).toBe(200);
  await waitFor(async () => (await streamsOf(app)) === 0);
  const streams = await Promise.all(Array.from({ length: 23 }, () => open(app)));
  const accepted = streams.filter(({ response }) => response.statusCode === 200);
  expect([accepted.length, await streamsOf(app)]).toEqual([20, 20]);
  const { status, headers, body } = await app.get('/confirmacoes/stream');
  expect([status, headers['retry-after'], body.explain.code]).toEqual([429, '5', 'too_many_streams']);

  for (const stream of accepted) stream.close();
  await waitFor(async () => (await streamsOf(app)) === 0);
  expect((await open(app)).response.statusCode).toBe(200);
});

test('a reader that pauses gets a long backlog whole, in the order of the feed', async () => {
  const app = await createApp();
  const stream = await open(app, { paused: true });
  await insertEvents(app, 'delivery.received', 4000);
  const { data } = await readFeed(app, 4000);
  stream.response.resume();
  await waitFor(() => stream.events.length >= 4000);
  expect(playersOf(stream.events)).toEqual(playersOf(data));
});

test('an idle stream sends heartbeats', async () => {
  await waitFor(() => idle.comments > 0);
  expect(idle.ended).toBe(false);
});
