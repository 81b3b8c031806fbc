import { randomUUID } from 'node:crypto';
import { expect } from '@jest/globals';
import { httpClient } from '../support/index.ts';

export const PASSWORD = 'correct horse battery';

export async function invite(stack, fields = {}) {
  const email = `${randomUUID()}@example.com`;
  const { status, body } = await stack.platform.post('/operators', { email, name: 'Ana Lima', ...fields });
  expect(status).toBe(200);
  return body;
}

/** An operator who has used their invitation, with the calls of `httpClient` under their token. */
export async function addOperator(stack, fields = {}) {
  const { id, email, link } = await invite(stack, fields);
  const { token } = (await stack.keyless.post('/sessions/link', { token: link.token, password: PASSWORD }))
    .body;
  return { ...httpClient(stack.apiUrl, token), id, email, token };
}

export const addMember = (app, role) => addOperator(app.stack, { roles: { [app.id]: role } });

export const refusal = ({ status, body }) => `${status} ${body.explain?.code}`;
