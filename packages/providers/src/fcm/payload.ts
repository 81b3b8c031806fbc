import { webDeviceTypes } from '@pushmesh/contracts';
import { apnsHeaders, apsOptions, iosFields } from '../apns/payload.ts';
import { displayTag, mobileFields, oneSignalCustom, templateOf, type Template } from '../payload.ts';
import type { DeviceAddress, Message } from '../provider.ts';
import { webPushTtl } from '../webpush/payload.ts';

export const fcmVariants = ['android', 'android-data', 'ios', 'web'] as const;
export type FcmVariant = (typeof fcmVariants)[number];

const MAX_TTL_SECONDS = 28 * 86_400;

export function fcmVariantOf({ deviceType, dataOnly }: DeviceAddress): FcmVariant {
  if (deviceType === 0) return 'ios';
  if (webDeviceTypes.includes(deviceType)) return 'web';
  return dataOnly ? 'android-data' : 'android';
}

function androidOptions(message: Message) {
  return {
    priority: message.priority === 'high' ? 'HIGH' : 'NORMAL',
    ttl: `${Math.min(Math.ceil(message.ttlSeconds), MAX_TTL_SECONDS)}s`,
    // A device keeps four collapse keys and FCM throttles them, so there is no default.
    collapse_key: message.collapseId || undefined,
  };
}

function contentOf(message: Message, variant: FcmVariant, now: number): { data: object; options: object } {
  const { title, subtitle, body, bigPicture } = message;
  const data = { ...message.data, ...mobileFields(message) };
  const notification = body ? { title, body, image: bigPicture } : undefined;
  const tag = displayTag(message);

  if (variant === 'ios') {
    const aps = { alert: body && subtitle ? { subtitle } : undefined, ...apsOptions(message) };
    const apns = { headers: apnsHeaders(message, now), payload: { aps, ...iosFields(message) } };
    return { data, options: { notification, apns } };
  }
  if (variant === 'web') {
    const headers = { TTL: webPushTtl(message), Urgency: message.priority };
    return { data, options: { notification, webpush: { headers, notification: { tag } } } };
  }

  const android = androidOptions(message);
  if (variant === 'android-data') {
    const drawn = body && {
      pmx_title: title,
      pmx_body: body,
      pmx_image: bigPicture,
      pmx_tag: tag,
      pmx_channel: message.androidChannelId,
      pmx_sound: message.androidSound,
    };
    return { data: { ...data, ...drawn }, options: { android } };
  }
  if (message.oneSignalPayload) {
    // That SDK reads many keys at the top, so the caller's data travels only inside `custom`.
    const drawn = body && { alert: body, title, bicon: bigPicture };
    return {
      data: { ...mobileFields(message), custom: oneSignalCustom(message), ...drawn },
      options: { android },
    };
  }
  const shown = body ? { tag, channel_id: message.androidChannelId, sound: message.androidSound } : undefined;
  return { data, options: { notification, android: { ...android, notification: shown } } };
}

/** The rest of a `message` object, after its target. */
export function fcmTemplate(message: Message, variant: FcmVariant, now: number): Template {
  const { data, options } = contentOf(message, variant, now);
  const strings = Object.entries(data).map(([key, value]: [string, unknown]) => [
    key,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  const { head, tail } = templateOf(Object.fromEntries(strings));
  return { head: `,"data":${head}`, tail: `${tail},${JSON.stringify(options).slice(1)}` };
}
