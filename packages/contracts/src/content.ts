import { z } from 'zod';
import { hasExactNumbers, INEXACT_NUMBER, integer, pickFields, refusingProto, text } from './fields.ts';
import { isBlankText, localized } from './languages.ts';
import { linkField, MAX_LINK_LENGTH, type LinkKind } from './links.ts';

/** The work that Liquid may do for one device. A variable is a step or two, and a turn of a short loop about 15. */
export const MAX_LIQUID_STEPS = 20_000;
/** The characters of all the texts with Liquid that one device gets. */
export const MAX_LIQUID_LENGTH = 32_768;
/** iOS shows only one, unless the app has a content extension. */
export const MAX_ATTACHMENTS = 20;

const label = text(256);
export const jsonObject = refusingProto(z.record(z.string(), z.unknown(), 'must be an object')).refine(
  hasExactNumbers,
  INEXACT_NUMBER,
);
const color = z
  .string()
  .regex(/^(#?([\dA-Fa-f]{2}){3,4})?$/, 'must be a colour in hex, such as FF3366CC (ARGB)');

const button = (opens: LinkKind) =>
  z.object({
    id: label.min(1).describe('Comes back as `button_id` with the click.'),
    text: label.refine((words) => !isBlankText(words), 'must not be empty').describe('Its label.'),
    icon: text(MAX_LINK_LENGTH).nullish().describe('A drawable of the Android app, or a link for browsers.'),
    url: linkField(opens).nullish().describe("Opened in place of the push's own link."),
  });

/** The keys that Apple reads in `aps.alert`. */
const apnsAlert = z
  .strictObject({
    title: text(4096).describe('The title.'),
    subtitle: text(4096).describe('The line below the title.'),
    body: text(4096).describe('The text.'),
    'launch-image': label.describe('The image that is shown while the app starts.'),
    'title-loc-key': label.describe("The key of the title in the app's `Localizable.strings`."),
    'title-loc-args': z.array(text(1024)).max(20).describe('The values for the placeholders of that title.'),
    'subtitle-loc-key': label.describe("The key of the subtitle in the app's `Localizable.strings`."),
    'subtitle-loc-args': z
      .array(text(1024))
      .max(20)
      .describe('The values for the placeholders of that subtitle.'),
    'loc-key': label.describe("The key of the text in the app's `Localizable.strings`."),
    'loc-args': z.array(text(1024)).max(20).describe('The values for the placeholders of that text.'),
    'action-loc-key': label.describe(
      "The key of the action button's label in the app's `Localizable.strings`.",
    ),
    'summary-arg': label.describe('iOS 12 to 14: who the pushes of a group are from.'),
    'summary-arg-count': integer(0).describe('iOS 12 to 14: how many items this push adds to its group.'),
  })
  .partial();

const commonFields = {
  contents: localized(16_384).describe(
    'The text, by language tag, such as `{"en": "Hello", "pt-BR": "Olá"}`. It may hold Liquid, such as `{{ first_name }}` for a tag of the device.',
  ),
  headings: localized(4096).describe('The title, by language tag. It may hold Liquid.'),
  data: jsonObject.describe('Your own keys, which the app gets with the push.'),
  custom_data: jsonObject
    .refine((data) => JSON.stringify(data).length <= 65_536, 'is larger than 64 kB')
    .describe('Values for Liquid, as `message.custom_data`. They are not sent to the device.'),
  url: linkField('app').describe('What a tap opens, unless `app_url` or `web_url` is given.'),
  app_url: linkField('app').describe('What a tap opens on iOS and Android.'),
  global_image: linkField('media').describe('The image for each platform that is given none of its own.'),
  buttons: z.array(button('app')).max(3).describe('Up to three buttons. Browsers show the first two.'),
  content_available: z.boolean().describe('Wakes the app. With no text, the push is silent.'),
  // It is sent as an HTTP header, which cannot hold control characters.
  collapse_id: text(64)
    .regex(/^\P{Cc}*$/u, 'must not hold control characters')
    .refine((id) => new TextEncoder().encode(id).length <= 64, 'is longer than 64 bytes')
    .describe('A push replaces an earlier one that has the same `collapse_id`.'),
};

const iosFields = {
  subtitle: localized(4096).describe('iOS: a line below the title, by language tag. It may hold Liquid.'),
  ios_attachments: refusingProto(z.record(label, linkField('media')))
    .refine((links) => Object.keys(links).length <= MAX_ATTACHMENTS, `has more than ${MAX_ATTACHMENTS} links`)
    .describe('iOS: images, sounds or videos, as links under names of your choice.'),
  ios_sound: label.describe('iOS: a sound file in the app, or `nil` for no sound.'),
  ios_badgeType: z
    .enum(['None', 'SetTo', 'Increase'])
    .describe("iOS: what `ios_badgeCount` does. The app's service extension does the sum for `Increase`."),
  ios_badgeCount: integer(-1_000_000, 1_000_000).describe(
    "iOS: the number on the app's icon; 0 clears it. A push may have this and no text.",
  ),
  ios_category: label.describe('iOS: a category that the app has registered, with its actions.'),
  ios_interruption_level: z
    .enum(['passive', 'active', 'time_sensitive', 'time-sensitive', 'critical'])
    .describe('iOS: whether it lights the screen and breaks through a Focus. The default is `active`.'),
  ios_relevance_score: z.number().min(0).max(1).describe('iOS: its rank in the summary, from 0 to 1.'),
  thread_id: label.describe('iOS: pushes with the same value are grouped.'),
  summary_arg: label.describe('iOS 12 to 14: who the pushes of a group are from.'),
  summary_arg_count: integer(0).describe('iOS 12 to 14: how many items this push adds to its group.'),
  target_content_identifier: label.describe('iOS: the window or App Clip that a tap brings forward.'),
  mutable_content: z
    .boolean()
    .describe("iOS: always on, as at OneSignal, since the app's service extension sends the receipt."),
  apns_alert: apnsAlert.describe("iOS: keys of Apple's `aps.alert`, such as `loc-key`, laid over the texts."),
  apns_push_type_override: z
    .literal('voip')
    .describe('iOS: sends a VoIP push, which only a device with a PushKit token can get.'),
};

const androidFields = {
  big_picture: linkField('media').describe('Android: the image of the expanded notification.'),
  small_icon: label.describe('Android: the drawable that stands in the status bar.'),
  large_icon: linkField('media').describe('Android: the image beside the text, as a drawable or a link.'),
  android_sound: label.describe('Android: a sound in the app. From Android 8, the channel decides.'),
  android_channel_id: label.describe("Android: the channel's id, or a OneSignal category's."),
  existing_android_channel_id: label.describe('Android: a channel that the app has made. It comes first.'),
  android_accent_color: color.describe('Android: the colour of the small icon, as ARGB or RGB in hex.'),
  android_led_color: color.describe('Android: the colour of the light. From Android 8, the channel decides.'),
  android_visibility: integer(-1, 1).describe(
    'Android: on the lock screen, 1 shows all, 0 hides the text and -1 hides the push.',
  ),
  android_group: label.describe('Android: pushes with the same value are stacked.'),
  // OneSignal's documentation has text by language here, and its client has plain text.
  android_group_message: z
    .preprocess(
      (given: string | Record<string, string | null>) => (typeof given === 'string' ? { en: given } : given),
      localized(1024),
    )
    .describe('Android: the summary of a stack, as text or by language tag.'),
  android_background_layout: z
    .object({
      image: linkField('media').nullish().describe('A drawable or a link.'),
      headings_color: color.nullish().describe("The title's colour."),
      contents_color: color.nullish().describe("The text's colour."),
    })
    .describe('Android 11 and earlier: an image behind the text.'),
};

const webFields = {
  web_url: linkField('web').describe('Web: what a click opens.'),
  web_buttons: z.array(button('web')).max(2).describe('Web: up to two buttons, in place of `buttons`.'),
  chrome_web_image: linkField('web').describe('Web: the large image.'),
  chrome_web_icon: linkField('web').describe('Web: the icon beside the text.'),
  chrome_web_badge: linkField('web').describe("Web: the icon in Android's status bar."),
  firefox_icon: linkField('web').describe('Web: the icon in Firefox, in place of `chrome_web_icon`.'),
  web_push_topic: label.describe('Web: a push replaces a shown one that has the same topic.'),
};

/** What a push says. Sends and templates share it, and it is stored in this form. */
export const contentFields = { ...commonFields, ...iosFields, ...androidFields, ...webFields };

export const content = z.object(contentFields).partial().describe('What a push says.');
export type Content = z.output<typeof content>;

/** OneSignal's generated clients write a field that was not set as null or as an empty list. */
export function withoutBlanks<Schema extends z.ZodType>(schema: Schema) {
  const isBlank = (value: unknown) => value === null || (Array.isArray(value) && value.length === 0);
  const dropBlanks = (body: z.input<Schema>) =>
    z.util.isObject(body) && Object.values(body).some(isBlank)
      ? Object.fromEntries(Object.entries(body).filter(([, value]) => !isBlank(value)))
      : body;
  return z.preprocess(dropBlanks, schema);
}

export const contentOf = (fields: Content): Content => pickFields(fields, contentFields);
