import { randomUUID } from 'node:crypto';
import { Agent } from 'node:https';
import { webSubscription } from '@pushmesh/sandbox';
import { generateVAPIDKeys, sendNotification } from 'web-push';
import { BODY, inParallel, TITLE, tokenOf } from '../workload.ts';
import { serveLoop, settings } from './peer.ts';

const options = {
  vapidDetails: { subject: 'mailto:bench@example.com', ...generateVAPIDKeys() },
  agent: new Agent({ keepAlive: true }),
};

await serveLoop((count) => {
  const subscriptions = Array.from({ length: count }, (_, index) => {
    const { identifier, web_p256, web_auth } = webSubscription(settings.SINK_URL, tokenOf(index));
    return { endpoint: identifier, keys: { p256dh: web_p256, auth: web_auth } };
  });
  const payload = JSON.stringify({ pm_msg_id: randomUUID(), title: TITLE, body: BODY });
  return () => inParallel(count, 64, (index) => sendNotification(subscriptions[index]!, payload, options));
});
