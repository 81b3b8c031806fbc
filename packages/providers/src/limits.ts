import type { ProviderName } from '@pushmesh/contracts';
import { apnsTemplate } from './apns/payload.ts';
import { fcmTemplate, fcmVariants } from './fcm/payload.ts';
import { templateBytes } from './payload.ts';
import type { Message, Problem } from './provider.ts';
import { webPushTemplate } from './webpush/payload.ts';

const limits = {
  apns: { name: 'APNs', maxBytes: 4096, bytes: (message: Message) => templateBytes(apnsTemplate(message)) },
  fcm: {
    name: 'FCM',
    maxBytes: 4096,
    // Google does not say how it counts, so all of the message but its target is counted.
    bytes: (message: Message) =>
      Math.max(...fcmVariants.map((variant) => templateBytes(fcmTemplate(message, variant, Date.now())))),
  },
  webpush: {
    name: 'Web Push',
    maxBytes: 3993,
    bytes: (message: Message) => templateBytes(webPushTemplate(message)),
  },
};

const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value) ?? '');

/** The first of these providers that the message is too large for. */
function tooLargeFor(message: Message, providers: readonly ProviderName[]): ProviderName | undefined {
  // No payload holds a field more than twice, or escapes it more than once again, so most need not be built.
  const atMost = 4 * jsonBytes(message) + 500;
  return providers.find((provider) => {
    const { bytes, maxBytes } = limits[provider];
    return atMost > maxBytes && bytes(message) > maxBytes;
  });
}

const fits = (message: Message, provider: ProviderName) => !tooLargeFor(message, [provider]);

function reservedBy(key: string, message: Message, providers: readonly ProviderName[]): string | undefined {
  if (/^(aps$|pmx?_)/.test(key)) return 'the push itself';
  if (key === 'custom' && message.oneSignalPayload) return "OneSignal's payload, which this app adds";
  const isFcmKey = /^((from|message_type|collapse_key|fcm_options)$|google|gcm)/.test(key);
  return isFcmKey && providers.includes('fcm') ? 'FCM' : undefined;
}

const wireNames = {
  body: 'contents',
  title: 'headings',
  subtitle: 'subtitle',
  data: 'data',
  url: 'url',
  webUrl: 'web_url',
  bigPicture: 'big_picture',
  iosAttachments: 'ios_attachments',
  webImage: 'chrome_web_image',
  webIcon: 'chrome_web_icon',
  buttons: 'buttons',
  webButtons: 'web_buttons',
} satisfies Partial<Record<keyof Message, string>>;

/** The field that takes the most room in that provider's payload. */
function largestField(message: Message, provider: ProviderName): string {
  const without = Object.entries(wireNames).map(([key, field]) => ({
    field,
    bytes: limits[provider].bytes({ ...message, [key]: undefined }),
  }));
  return without.reduce((best, next) => (next.bytes < best.bytes ? next : best)).field;
}

/** Why one of those providers would refuse the message, for any kind of device. */
export function payloadProblem(message: Message, providers: readonly ProviderName[]): Problem | undefined {
  for (const key of Object.keys(message.data ?? {})) {
    const owner = reservedBy(key, message, providers);
    if (owner)
      return { problem: `The data key ${JSON.stringify(key)} is reserved by ${owner}`, field: 'data' };
  }
  const provider = tooLargeFor(message, providers);
  if (!provider) return undefined;
  const { name, bytes, maxBytes } = limits[provider];
  return {
    problem: `The push is too large: ${bytes(message)} bytes for ${name}, which takes at most ${maxBytes}`,
    field: largestField(message, provider),
  };
}

const graphemes = new Intl.Segmenter();
/** No text is cut below this length while another is still longer, so a huge title does not erase the body. */
const SPARED_LENGTH = 200;

/** The longest start of `text`, with an ellipsis, that is short enough; else the one at `minLength`. */
function cut(text: string, minLength: number, maxLength: number, isShortEnough: (text: string) => boolean) {
  const segments = graphemes.segment(text.slice(0, maxLength + 2));
  const upTo = (length: number) => `${text.slice(0, segments.containing(length)?.index)}…`;
  let low = minLength;
  let high = Math.min(text.length - 1, maxLength);
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (isShortEnough(upTo(middle))) low = middle;
    else high = middle - 1;
  }
  return upTo(low);
}

/** Cuts the texts, body first, until the provider takes the message. One that fits is returned as it is. */
export function fitMessage(message: Message, provider: ProviderName): Message {
  let fitted = message;
  for (const minLength of [SPARED_LENGTH, 0]) {
    for (const key of ['body', 'subtitle', 'title'] as const) {
      if (fits(fitted, provider)) return fitted;
      const text = fitted[key];
      if (!text || text.length <= minLength) continue;
      const isShortEnough = (shorter: string) => fits({ ...fitted, [key]: shorter }, provider);
      fitted = { ...fitted, [key]: cut(text, minLength, limits[provider].maxBytes, isShortEnough) };
    }
  }
  return fitted;
}
