import { decidingFields, sendFields } from '@pushmesh/contracts';
import { distance } from 'fastest-levenshtein';
import { ApiError } from '../http/errors.ts';

/** OneSignal's fields that change who gets a push, or when, and that have no counterpart here. */
const unsupported = `
  include_email_tokens email_to include_phone_numbers include_unsubscribed include_ios_tokens include_android_reg_ids
  include_amazon_reg_ids include_chrome_reg_ids include_chrome_web_reg_ids include_wp_wns_uris include_wp_uris
  email_subject email_body sms_from tags app_ids isHuawei isAdm isChrome isWP isWP_WNS isAlexa isEmail isSms`
  .trim()
  .split(/\s+/);

const squeeze = (field: string) => field.toLowerCase().replace(/[^a-z\d]/g, '');
const watched = [...Object.keys(decidingFields), ...unsupported].map((field) => ({
  field,
  squeezed: squeeze(field),
}));

function likelyMeant(field: string): string | undefined {
  const squeezed = squeeze(field);
  const near = watched
    .filter((known) => Math.abs(known.squeezed.length - squeezed.length) <= 3)
    .map((known) => ({ ...known, edits: distance(squeezed, known.squeezed) }))
    // The shorter a name, the more likely a similar one is simply another word.
    .filter((known) => known.edits <= Math.min(3, Math.floor((known.squeezed.length - 1) / 4)));
  return near.sort((a, b) => a.edits - b.edits)[0]?.field;
}

const MAX_FIELDS = 500;

const isUnset = (value: unknown) =>
  value === null || value === false || value === '' || (Array.isArray(value) && value.length === 0);

/** Returns a warning for each field that is ignored, and throws for one that cannot safely be. */
export function checkUnknownFields(body: Record<string, unknown>): string[] {
  const unknown = Object.keys(body).filter((field) => !Object.hasOwn(sendFields.shape, field));
  if (unknown.length > MAX_FIELDS) {
    throw new ApiError(
      400,
      'too_many_fields',
      `The body has over ${MAX_FIELDS} unknown fields`,
      'Put your own in data.',
    );
  }
  return unknown.flatMap((field) => {
    if (unsupported.includes(field)) {
      if (isUnset(body[field])) return [];
      const message = `${field} is not supported, and ignoring it would change who gets the push`;
      throw new ApiError(
        400,
        'unsupported_field',
        message,
        'Remove it, or target by ids, segments or filters.',
        field,
      );
    }
    if (body[field] === null) return [];
    const meant = likelyMeant(field);
    if (!meant) return [`${field.slice(0, 64).toWellFormed()} is not a known field and was ignored`];
    const message = `${field} is not a known field; did you mean ${meant}?`;
    throw new ApiError(400, 'misspelt_field', message, `Spell it ${meant}, or remove it.`, field);
  });
}
