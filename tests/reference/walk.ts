// Calls the routes of /openapi.json with requests made from their schemas, so a new route needs no line here.
import { randomUUID } from 'node:crypto';
import { addDevice } from '../support/index.ts';

export async function readOperations(stack) {
  const { paths } = (await stack.keyless.get(`${stack.apiUrl}/openapi.json`)).body;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { parameters = [], requestBody, security }]) => ({
      name: `${method.toUpperCase()} ${path}`,
      method: method.toUpperCase(),
      path,
      parameters,
      body: requestBody?.content['application/json'].schema,
      keyless: security.length === 0 || security.some((entry) => Object.keys(entry).length === 0),
      scopes: security.flatMap((entry) => entry.appKey ?? []),
      takes: (scheme) => security.some((entry) => scheme in entry),
    })),
  );
}

/** The smallest value that the schema allows. `known` gives values by field name. */
export function exampleOf(schema, known, name) {
  if (name && Object.hasOwn(known, name)) return known[name];
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return exampleOf(choices[0], known);
  if (schema.const !== undefined || schema.enum) return schema.const ?? schema.enum[0];
  switch ([schema.type].flat()[0]) {
    case 'object':
      return Object.fromEntries(
        (schema.required ?? []).map((field) => [field, exampleOf(schema.properties[field], known, field)]),
      );
    case 'array':
      return [exampleOf(schema.items, known)];
    case 'number':
    case 'integer':
      return 1;
    case 'boolean':
      return false;
    default:
      return randomUUID();
  }
}

/** Fields that a route needs, though its schema cannot say so. */
const furtherFields = ({ player_id, contents, url }) => ({
  'POST /api/v1/notifications': { include_player_ids: [player_id], contents },
  'POST /api/v1/inapp/messages': { included_segments: ['All'] },
  'POST /api/v1/templates': { contents },
  'POST /api/v1/players': { identifier: 'ab12', device_type: 0 },
  'PUT /api/v1/confirmacoes': { url },
});

const collectionOf = (path, parameter) => path.slice(0, path.indexOf(`/{${parameter}}`));

/** A request for the operation, about the tenant's objects. `names` lists those in its path. */
export function requestFor(operation, { known, objects }) {
  const request = { path: {}, query: {}, header: {}, names: [] };
  for (const { name, in: place, required, schema } of operation.parameters) {
    const object = place === 'path' && name !== 'app_id' && objects.get(collectionOf(operation.path, name));
    if (object) request.names.push(object);
    if (required) request[place][name] = object || exampleOf(schema, known, name);
  }
  request.query.app_id = known.app_id;
  request.body = operation.body && {
    ...exampleOf(operation.body, known),
    ...furtherFields(known)[operation.name],
  };
  return request;
}

const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value)).toWellFormed();

export async function call(stack, operation, key, request) {
  const path = operation.path.replace(/\{(\w+)\}/g, (_, name) =>
    encodeURIComponent(asText(request.path[name])),
  );
  const query = Object.entries(request.query).flatMap(([name, value]) =>
    [value].flat().map((each) => [name, asText(each)]),
  );
  const headers = Object.entries(request.header).map(([name, value]) => [
    name,
    encodeURIComponent(asText(value)),
  ]);
  const response = await fetch(`${stack.apiUrl}${path}?${new URLSearchParams(query).toString()}`, {
    method: operation.method,
    headers: key ? [...headers, ['authorization', `Bearer ${key}`]] : headers,
    body: request.raw ?? JSON.stringify(request.body),
    redirect: 'manual',
  });
  const type = response.headers.get('content-type') ?? '';
  if (type.includes('event-stream')) await response.body.cancel();
  const text = response.bodyUsed ? '' : await response.text();
  return {
    status: response.status,
    text,
    body: text && type.includes('json') ? JSON.parse(text) : undefined,
  };
}

/** An app with one object in every collection that a POST can fill. `secret` is in its device and nowhere else. */
export async function createTenant(stack, operations) {
  const app = await stack.createApp();
  const secret = `user-${randomUUID()}`;
  const device = await addDevice(app, {}, { external_user_id: secret, tags: { secret } });
  const known = {
    app_id: app.id,
    player_id: device.id,
    external_user_id: secret,
    contents: { en: 'Hello' },
    filters: [{ field: 'language', relation: '=', value: 'en' }],
    email: `${randomUUID()}@example.com`,
    // The only address that any request of the walk holds.
    url: `${stack.simulatorUrl}/inbox/${app.id}`,
  };
  const objects = new Map([['/api/v1/players', device.id]]);
  for (const operation of operations) {
    const isCollection = operations.some(({ path }) => path.startsWith(`${operation.path}/{`));
    if (
      operation.method !== 'POST' ||
      !isCollection ||
      objects.has(operation.path) ||
      operation.path.endsWith('/apps')
    )
      continue;
    const key = operation.takes('appKey') ? app.key : stack.platformKey;
    const { body } = await call(stack, operation, key, requestFor(operation, { known, objects }));
    if (body.id) objects.set(operation.path, body.id);
  }
  known.notification_id = objects.get('/api/v1/notifications');
  known.message_id = objects.get('/api/v1/inapp/messages');
  return { app, secret, device, known, objects };
}

/** Runs `check` on every item, a few at once, and gathers the faults that it names. */
export async function faultsAmong(items, check) {
  const waiting = items.values();
  const faults = [];
  await Promise.all(
    Array.from({ length: 8 }, async () => {
      for (const item of waiting) faults.push(await check(item));
    }),
  );
  return faults.filter(Boolean);
}
