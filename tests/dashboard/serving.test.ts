import { expect, test } from '@jest/globals';
import { sharedStack } from '../support/index.ts';

const { apiUrl, keyless } = await sharedStack();
const asBrowser = { headers: { accept: 'text/html,*/*;q=0.8' } };

test('a browser gets the page at any path of the dashboard, under a strict policy, and then its files', async () => {
  const { status, headers, text } = await keyless.get(`${apiUrl}/apps/some-app/notifications`, asBrowser);
  expect(status).toBe(200);
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|https?:|data:/);
  expect(headers['cache-control']).toBe('no-cache');

  const script = await keyless.get(apiUrl + /src="(.*?)"/.exec(text)[1]);
  expect(script.headers['content-type']).toMatch(/javascript/);
  expect(script.headers['cache-control']).toMatch(/immutable/);
});

test.each([
  ['GET', '/api/v1/nothing', asBrowser],
  ['GET', '/v1/nothing', asBrowser],
  ['GET', '/api', asBrowser],
  ['GET', '/assets/gone.js', asBrowser],
  ['GET', '/assets', asBrowser],
  ['POST', '/people', asBrowser],
  ['GET', '/people', { headers: { accept: '*/*' } }],
  ['GET', '/', {}],
])('%s %s with %j still gets the JSON 404', async (method, path, options) => {
  const { status, body } = await keyless.request(method, apiUrl + path, undefined, options);
  expect([status, body.explain.code]).toEqual([404, 'no_such_route']);
});
