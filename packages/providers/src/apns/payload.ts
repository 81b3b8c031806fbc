import { hash } from 'node:crypto';
import { unixSeconds } from '@pushmesh/contracts';
import { displayTag, mobileFields, oneSignalCustom, templateOf, type Template } from '../payload.ts';
import type { Message } from '../provider.ts';

/** Apple's own dictionary, but for the alert's text, which FCM fills in by itself. */
export function apsOptions(message: Message) {
  if (!message.body) return { 'content-available': 1 };
  return {
    badge: message.badge,
    // `nil` is OneSignal's word for no sound.
    sound: message.iosSound === 'nil' ? undefined : message.iosSound || 'default',
    category: message.iosCategory,
    'thread-id': message.threadId,
    // Runs the app's service extension, which sends the receipt.
    'mutable-content': 1,
    'content-available': message.contentAvailable ? 1 : undefined,
  };
}

export function iosFields(message: Message) {
  return {
    pm_attachments: message.iosAttachments,
    ...(message.oneSignalPayload && { custom: oneSignalCustom(message) }),
  };
}

export function apnsTemplate(message: Message): Template {
  const { title, subtitle, body } = message;
  return templateOf({
    ...message.data,
    ...mobileFields(message),
    ...iosFields(message),
    aps: { alert: body ? { title, subtitle, body } : undefined, ...apsOptions(message) },
  });
}

export function apnsHeaders(message: Message, now: number): Record<string, string> {
  const tag = displayTag(message);
  return {
    'apns-push-type': message.body ? 'alert' : 'background',
    'apns-priority': message.body && message.priority === 'high' ? '10' : '5',
    'apns-expiration': String(
      message.ttlSeconds > 0 ? unixSeconds(new Date(now + message.ttlSeconds * 1000)) : 0,
    ),
    // Text that a header cannot carry collapses just as well by its hash.
    'apns-collapse-id': /^[!-~]([ -~]{0,62}[!-~])?$/.test(tag) ? tag : hash('sha256', tag, 'base64url'),
  };
}
