import { once } from 'node:events';
import { createServer, get } from 'node:http';
import { jest } from '@jest/globals';
import { openEventSource } from '../../apps/api/src/feeds/event-source.ts';
import { onCleanup, waitFor } from '../support/index.ts';

const PAGE = 'x'.repeat(100_000);

/** Sends without end to a reader that reads nothing, and returns once the connection is full. */
async function flood() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const request = get(`http://127.0.0.1:${server.address().port}`, { agent: false }, () => {});
  request.on('error', () => {});
  onCleanup(() => [request.destroy(), server.close()]);
  const [, response] = await once(server, 'request');

  const stopping = new AbortController();
  const source = openEventSource(response, stopping.signal);
  let sent = 0;
  const done = (async () => {
    for (; !source.ended.aborted && sent < 5000; sent++) await source.send(PAGE);
  })();
  let seen;
  await waitFor(() => seen === (seen = sent) && response.writableNeedDrain);
  return { response, stopping, done };
}

afterEach(() => jest.restoreAllMocks());

test('a reader that takes nothing holds one write in memory, and does not keep the service from stopping', async () => {
  const { response, stopping, done } = await flood();
  expect(response.writableLength).toBeLessThan(2 * PAGE.length);
  stopping.abort();
  await done;
  expect(response.destroyed).toBe(true);
});

test('a reader that takes nothing for 30 s is cut off', async () => {
  const timers = jest.spyOn(globalThis, 'setTimeout');
  const { response, done } = await flood();
  const [expire] = timers.mock.calls.findLast(([, ms]) => ms === 30_000);
  expire();
  await done;
  expect(response.destroyed).toBe(true);
});
