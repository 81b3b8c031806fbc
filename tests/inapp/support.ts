import { expect } from '@jest/globals';

/** Creates a message for everyone, unless the fields name an audience, and returns it. */
export async function addMessage(app, fields = {}) {
  const { status, body } = await app.post('/inapp/messages', {
    name: 'Welcome',
    contents: { en: 'Hello' },
    ...(!fields.filters && { included_segments: ['All'] }),
    ...fields,
  });
  expect({ status, errors: body.errors }).toEqual({ status: 200 });
  return body;
}

export const pending = (app, device, headers = {}) =>
  app.keyless.get('/inapp/pending', { query: { app_id: app.id, player_id: device.id }, headers });

export const pendingTexts = async (app, device) =>
  (await pending(app, device)).body.messages.map(({ body }) => body).sort();

export const report = (app, device, message, fields = {}) =>
  app.keyless.post('/inapp/events', {
    app_id: app.id,
    player_id: device.id,
    message_id: message.id,
    display_id: 'first',
    type: 'impression',
    ...fields,
  });

export const countsOf = async (app, message) => (await app.get(`/inapp/messages/${message.id}`)).body.counts;
