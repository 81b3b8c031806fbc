import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { sharedStack, tempFolder } from '../support/index.ts';

const run = async (cwd, program, ...args) =>
  (
    await promisify(execFile)(program, args, { cwd }).catch((error) =>
      Promise.reject(new Error(error.stdout + error.stderr)),
    )
  ).stdout;

const program = `
import { createPushMesh, type InAppMessage } from '@pushmesh/sdk';
import { init } from '@pushmesh/sdk/browser';
const storage = { getItem: () => null, setItem() {} };
const sdk = createPushMesh({ url: 'http://127.0.0.1:1', appId: crypto.randomUUID(), storage, showInApp: (message: InAppMessage) => message.body });
// @ts-expect-error: 3 is no device type
const wrong = () => sdk.setDevice({ identifier: 'ab', device_type: 3 });
console.log((await sdk.status()).queued, typeof init);
`;

test('the packed SDK runs and has its types outside the checkout', async () => {
  const folder = tempFolder();
  const installed = join(folder, 'node_modules/@pushmesh/sdk');
  const listing = await run('packages/sdk', 'npm', 'pack', '--dry-run', '--json', '--ignore-scripts');
  mkdirSync(installed, { recursive: true });
  for (const { path } of JSON.parse(listing)[0].files)
    cpSync(join('packages/sdk', path), join(installed, path));
  writeFileSync(join(folder, 'app.mts'), program);
  await run(folder, resolve('node_modules/.bin/tsc'), '--strict', '--module', 'nodenext', 'app.mts');
  expect(await run(folder, process.execPath, 'app.mjs')).toMatch(/0.* function/);
});

test.each(['pushmesh.js', 'pushmesh-sw.js'])('the api serves %s to any site', async (file) => {
  const { apiUrl, keyless } = await sharedStack();
  expect(await keyless.get(`${apiUrl}/sdk/${file}`)).toMatchObject({
    status: 200,
    text: readFileSync(`packages/sdk/dist/web/${file}`, 'utf8'),
    headers: { 'content-type': 'text/javascript; charset=utf-8', 'access-control-allow-origin': '*' },
  });
});
