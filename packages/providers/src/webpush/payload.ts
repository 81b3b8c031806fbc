import { hash } from 'node:crypto';
import { displayTag, templateOf, type Template } from '../payload.ts';
import type { Message } from '../provider.ts';

/** What the service worker reads. */
export function webPushTemplate(message: Message): Template {
  return templateOf({
    pm_msg_id: message.notificationId,
    title: message.title,
    body: message.body,
    url: message.webUrl ?? message.url,
    image: message.webImage,
    icon: message.webIcon,
    tag: displayTag(message),
    buttons: message.webButtons ?? message.buttons?.slice(0, 2),
    data: message.data,
  });
}

/** Some push services refuse 0. */
export const webPushTtl = (message: Message) => String(Math.max(1, Math.ceil(message.ttlSeconds)));

export function webPushHeaders(message: Message): Record<string, string> {
  return {
    'content-encoding': 'aes128gcm',
    'content-type': 'application/octet-stream',
    ttl: webPushTtl(message),
    urgency: message.priority,
    ...(message.collapseId && { topic: hash('sha256', message.collapseId, 'base64url').slice(0, 32) }),
  };
}
