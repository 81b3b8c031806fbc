import { createClient, verifyWebhook } from '../../packages/client/src/index.ts';
import { createApp, waitFor } from '../support/index.ts';

const app = await createApp();
const pushmesh = createClient({ url: app.stack.apiUrl, key: app.key });

test.concurrent.each([
  ['standard', 1],
  ['standard', 10],
  ['mosaqo', 1],
  ['pushmesh', 1],
])(
  "the sender's %s webhooks, %i to a request, verify in the middle of a rotation",
  async (format, batchSize) => {
    const inbox = app.sandbox.inbox();
    const type = `order.${format}.${batchSize}`;
    const { id, secret: old } = await pushmesh.webhooks.create({
      url: inbox.url,
      eventTypes: [type],
      format,
      batchSize,
    });
    const { secret } = await pushmesh.webhooks.rotateSecret({ id });
    const data = { note: 'ação 🎉' };
    const event = await pushmesh.publishEvent({ type, data });

    const { headers, body } = await waitFor(async () => (await inbox.requests())[0]);
    const verified = verifyWebhook({ format, headers, body, secret: [secret, old] });
    expect(verified.events).toMatchObject([
      format === 'pushmesh' ? { evento: type, data } : { id: event.id, type, data },
    ]);
    expect(() => verifyWebhook({ format, headers, body: `${body} `, secret: [secret, old] })).toThrow(
      /does not fit/,
    );
  },
);
