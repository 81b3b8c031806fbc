import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { freePort } from '../../apps/cli/src/local/ports.ts';
import { verifyWebhook } from '../../packages/client/src/index.ts';
import { onCleanup, startStack, waitFor } from '../support/index.ts';
import { insertEvents, playersOf, readFeed } from './support.ts';

const stack = await startStack({ services: ['api'] });

function listen(key, ...args) {
  const env = { ...process.env, PUSHMESH_URL: stack.apiUrl, PUSHMESH_KEY: key };
  const child = spawn(process.execPath, ['apps/cli/dist/main.mjs', 'listen', ...args], { env });
  onCleanup(() => child.kill());
  let output = '';
  for (const pipe of [child.stdout, child.stderr]) pipe.on('data', (chunk) => (output += chunk));
  const says = (pattern) => waitFor(() => pattern.exec(output));
  return { child, says, exit: once(child, 'close').then(([code]) => ({ code, output })) };
}

async function receive(port, statusOf = () => 200) {
  const requests = [];
  const server = createServer((request, response) => {
    void buffer(request).then((body) => {
      requests.push({ headers: request.headers, body });
      response.writeHead(statusOf(requests)).end();
    });
  }).listen(port, '127.0.0.1');
  onCleanup(() => server.close());
  await once(server, 'listening');
  return requests;
}

test('nothing is lost while the local server is down, the api is killed, or the command is restarted', async () => {
  const app = await stack.createApp();
  const port = await freePort();
  const first = listen(app.key, '--forward-to', `127.0.0.1:${port}/hook`);
  const [secret] = await first.says(/pm_whsec_\w{64}/);
  await first.says(/Ready/);

  await insertEvents(app, 'delivery.received', 2);
  await first.says(/waits/);
  const requests = await receive(port);
  await waitFor(() => requests.length === 2);

  await stack.service('api').kill();
  await insertEvents(app, 'delivery.clicked', 2);
  await first.says(/Reconnecting/);
  await stack.service('api').start();
  await first.says(/(^200 .*\n[^]*){4}/m);
  first.child.kill('SIGINT');
  const { code, output } = await first.exit;
  expect([code, output.includes(app.key)]).toEqual([0, false]);

  await insertEvents(app, 'delivery.received', 1);
  listen(app.key, '--forward-to', `http://127.0.0.1:${port}/hook`, ...output.trim().split(' ').slice(-2));
  await waitFor(() => requests.length >= 5);

  const { data } = await readFeed(app, 5);
  const verified = requests.map((request) => verifyWebhook({ format: 'pushmesh', secret, ...request }));
  expect(verified.map(({ id }) => id)).toEqual(data.map(({ id }) => id));
  expect(playersOf(verified.flatMap(({ events }) => events))).toEqual(playersOf(data));
  expect(requests[0].headers).toMatchObject({ 'x-pm-evento': 'delivery.received', 'x-pm-canal': 'stream' });
});

test('an event that the local server always refuses is tried three times, and the next one follows', async () => {
  const app = await stack.createApp();
  const port = await freePort();
  const idOf = ({ headers }) => headers['x-pm-entrega-id'];
  const requests = await receive(port, (all) => (idOf(all.at(-1)) === idOf(all[0]) ? 500 : 204));
  const command = listen(app.key, '--forward-to', `http://127.0.0.1:${port}`);
  await command.says(/Ready/);
  await insertEvents(app, 'delivery.received', 2);
  await command.says(/given up after 3 tries\nTo have it again, run with --since \S+\n204 /);
  expect(requests).toHaveLength(4);
});

test.each([
  ['pm_live_wrong', [], /^GET .* answered 401: The key is not known/m],
  ['', [], /^PUSHMESH_KEY: is required/],
  ['pm_live_wrong', ['--since', 'yesterday'], /^--since: must be a cursor/],
])('with the key "%s" and %j it stops and names the cause', async (key, args, cause) => {
  const { code, output } = await listen(key, '--forward-to', 'http://127.0.0.1:1', ...args).exit;
  expect([code, output]).toEqual([1, expect.stringMatching(cause)]);
});
