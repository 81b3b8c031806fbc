import { createApp, eventually, sendAndSettle, toEveryone } from '../support/index.ts';
import { exported, importRows, newToken } from './support.ts';

test("with onesignal_payload, imported devices get what OneSignal's SDKs show", async () => {
  const app = await createApp();
  const ios = exported();
  const android = exported({ device_type: '1', identifier: `fcm:${newToken()}` });
  const updated = exported({ device_type: '1', identifier: `fcm:${newToken()}` });
  await importRows(app, [ios, android, updated]);
  await app.keyless.put(`/players/${updated.id}`, { app_id: app.id, android_delivery: 'data' });

  const content = {
    headings: { en: 'Shop' },
    data: { order: 7 },
    url: 'https://example.com/7',
    big_picture: 'https://example.com/7.png',
  };
  async function payloads() {
    const { id } = await sendAndSettle(app, { ...toEveryone, ...content });
    const pushes = await app.sandbox.pushes({ notificationId: id });
    return [
      id,
      ...[ios, android, updated]
        .map(({ identifier }) => pushes.find(({ token }) => token === identifier).payload)
        .map((payload) => payload.message ?? payload),
    ];
  }
  expect(JSON.stringify(await payloads())).not.toContain('custom');

  await app.platform.put(`/apps/${app.id}`, { onesignal_payload: true });
  // The dispatcher caches an app for a moment.
  await eventually(async () => {
    const [id, toIos, toAndroid, toUpdated] = await payloads();
    const custom = { i: id, a: content.data, u: content.url };
    expect(toIos).toMatchObject({ custom, aps: { alert: { title: 'Shop', body: 'Hello' } } });
    expect(toAndroid.notification).toBeUndefined();
    expect(toAndroid.data).toMatchObject({ alert: 'Hello', title: 'Shop', bicon: content.big_picture });
    expect(JSON.parse(toAndroid.data.custom)).toEqual(custom);
    expect(toUpdated.data).toMatchObject({ pmx_body: 'Hello', pm_msg_id: id });
  });
});
