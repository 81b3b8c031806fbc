import { z } from 'zod';
import { hasExactNumbers, INEXACT_NUMBER, integer, refusingProto, text } from './fields.ts';
import { localized } from './languages.ts';

const link = text(4096);
const label = text(256);
const button = z.object({ id: label.min(1), text: label.min(1), icon: link.nullish(), url: link.nullish() });
const json = refusingProto(z.record(z.string(), z.unknown(), 'must be an object')).refine(
  hasExactNumbers,
  INEXACT_NUMBER,
);

/** What a push says. Sends and templates share it, and it is stored in this form. */
export const contentFields = {
  contents: localized(16_384),
  headings: localized(4096),
  subtitle: localized(4096),
  data: json,
  custom_data: json.refine((data) => JSON.stringify(data).length <= 65_536, 'is larger than 64 kB'),
  url: link,
  app_url: link,
  web_url: link,
  big_picture: link,
  ios_attachments: refusingProto(z.record(label, link)),
  chrome_web_image: link,
  chrome_web_icon: link,
  buttons: z.array(button).max(3),
  web_buttons: z.array(button).max(2),
  ios_sound: label,
  android_sound: label,
  ios_badgeType: z.enum(['None', 'SetTo', 'Increase']),
  ios_badgeCount: integer(-1_000_000, 1_000_000),
  ios_category: label,
  thread_id: label,
  android_channel_id: label,
  existing_android_channel_id: label,
  content_available: z.boolean(),
  // It travels in an HTTP header, where control characters cannot stand.
  collapse_id: text(64)
    .regex(/^\P{Cc}*$/u, 'must not hold control characters')
    .refine((id) => new TextEncoder().encode(id).length <= 64, 'is longer than 64 bytes'),
};

export const content = z.object(contentFields).partial();
export type Content = z.output<typeof content>;

/** OneSignal's generated clients write a field that was not set as null or as an empty list. */
export function withoutBlanks<Schema extends z.ZodType>(schema: Schema) {
  const isBlank = (value: unknown) => value === null || (Array.isArray(value) && value.length === 0);
  const dropBlanks = (body: z.input<Schema>) =>
    Object.fromEntries(Object.entries(body as object).filter(([, value]) => !isBlank(value)));
  return z.preprocess(dropBlanks, schema);
}

export const contentOf = (fields: Content): Content =>
  Object.fromEntries(Object.entries(fields).filter(([field]) => field in contentFields));
