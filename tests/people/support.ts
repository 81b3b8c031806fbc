import { createHmac } from 'node:crypto';
import { newToken } from '../onesignal/support.ts';
import { sendAndSettle } from '../support/index.ts';

export { newToken };

export const userPath = (app, id, label = 'external_id') =>
  `/apps/${app.id}/users/by/${label}/${encodeURIComponent(id)}`;

export const loginAs = (app, user) => ({
  external_user_id: user,
  external_user_id_auth_hash: createHmac('sha256', app.identitySecret).update(user).digest('hex'),
});

export const tagUser = (app, user, tags) =>
  app.post(`/apps/${app.id}/users`, { identity: { external_id: user }, properties: { tags } });

export const userTags = async (app, user) => (await app.get(userPath(app, user))).body.properties.tags;

/** Somebody who makes keyless calls about a player id, with the secret or without. */
export function callerOf(app, id, secret) {
  const options = { headers: { 'X-Pm-Device-Secret': secret } };
  return {
    id,
    secret,
    put: (fields) => app.keyless.put(`/players/${id}`, { app_id: app.id, ...fields }, options),
    read: async () => (await app.get(`/players/${id}`)).body,
  };
}

/** Registers a simulated phone without a key. With `identifier`, it registers that token again. */
export async function registerPhone(app, fields = {}) {
  const [{ identifier }] = app.sandbox.devices(1, { appId: app.id, behaviour: 'silent' });
  const body = { app_id: app.id, device_type: 0, identifier, ...fields };
  const { id, device_secret } = (await app.keyless.post('/players', body)).body;
  return { ...callerOf(app, id, device_secret), token: body.identifier };
}

/** What the providers got of a send. */
export async function pushesOf(app, fields) {
  const { id } = await sendAndSettle(app, fields);
  return app.sandbox.pushes({ notificationId: id });
}
