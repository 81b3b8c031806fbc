import { z } from 'zod';
import { text } from './fields.ts';

export const MAX_LANGUAGES = 200;

/** Codes that Android, Java and OneSignal still report, with today's. */
const OLD_CODES = new Map(
  Object.entries({ iw: 'he', in: 'id', ji: 'yi', jw: 'jv', mo: 'ro', tl: 'fil', no: 'nb' }),
);
/** The languages whose usual script depends on the region. To ask Intl about every language takes seconds. */
const MULTI_SCRIPT = new Set('az ha kk ku ky mn ms pa sd sr tg ug uz yue zh'.split(' '));

/** These find a subtag in a normalized tag that ends in a dash. They work in JavaScript and in Postgres. */
export const SCRIPT_PATTERN = '^[a-z]+(?:-[a-z]{2})?-+([a-z]{4})-';
export const REGION_PATTERN = '^[a-z]+(?:-+[a-z]{4})?-([a-z]{2}|[0-9]{3})-';
/** Devices also write `zh_TW_#Hant` (Android) and `pt_BR.UTF-8` (POSIX). */
export const SUBTAG_SEPARATORS = '_#.@';

const scriptPattern = new RegExp(SCRIPT_PATTERN);
const regionPattern = new RegExp(REGION_PATTERN);
const separators = new RegExp(`[${SUBTAG_SEPARATORS}]`, 'g');

export const normalizeLanguage = (tag: string) => tag.toLowerCase().replace(separators, '-');

/** What a tag states, in lower case, with today's code for its language. */
export function parseLanguage(tag: string): { language: string; script?: string; region?: string } {
  const normalized = `${normalizeLanguage(tag)}-`;
  const code = normalized.slice(0, normalized.indexOf('-'));
  return {
    language: OLD_CODES.get(code) ?? code,
    script: scriptPattern.exec(normalized)?.[1],
    region: regionPattern.exec(normalized)?.[1],
  };
}

/** Every code under which a device may report that language. */
export const codesOf = (language: string) => [
  language,
  ...[...OLD_CODES].filter(([, current]) => current === language).map(([old]) => old),
];

const likelyParts = new Map<string, { script?: string; region?: string }>();

/** The usual script and region for a language's code, or for a code and a region. Intl is slow, so it is asked once. */
function likely(tag: string) {
  if (!likelyParts.has(tag) && /^[a-z]{2,3}(-|$)/.test(tag)) {
    const { script, region } = new Intl.Locale(tag).maximize();
    likelyParts.set(tag, { script: script?.toLowerCase(), region: region?.toLowerCase() });
  }
  return likelyParts.get(tag);
}
const likelyScript = (tag: string) => likely(tag)?.script;

const letters = 'abcdefghijklmnopqrstuvwxyz'.split('');
const regionalScripts = new Map<string, Record<string, string>>();

/** The script that a tag means if it states none: the language's usual one, unless its region has another. */
export function impliedScripts(language: string): { usual?: string; byRegion: Record<string, string> } {
  const usual = likelyScript(language);
  if (!MULTI_SCRIPT.has(language)) return { usual, byRegion: {} };
  let byRegion = regionalScripts.get(language);
  if (!byRegion) {
    const regions = letters.flatMap((first) => letters.map((second) => first + second));
    const scripts = regions.map((region) => [region, likelyScript(`${language}-${region}`)]);
    byRegion = Object.fromEntries(scripts.filter(([, script]) => script !== usual)) as Record<string, string>;
    regionalScripts.set(language, byRegion);
  }
  return { usual, byRegion };
}

function scriptOf({ language, script, region = '' }: ReturnType<typeof parseLanguage>): string | undefined {
  if (script) return script;
  const { usual, byRegion } = impliedScripts(language);
  return byRegion[region] ?? usual;
}

/** How well a text's tag suits a reader of the same language. At 0 they cannot read it. */
function suitability(textTag: string, readerTag: string): number {
  if (normalizeLanguage(textTag) === normalizeLanguage(readerTag)) return 7;
  const [written, reader] = [parseLanguage(textTag), parseLanguage(readerTag)];
  const mayDiffer = written.script ?? reader.script ?? MULTI_SCRIPT.has(reader.language);
  if (mayDiffer && scriptOf(written) !== scriptOf(reader)) return (written.script ?? written.region) ? 0 : 1;
  if (!written.region) return written.script ? 5 : 4;
  if (written.region === reader.region) return 6;
  // A number is a part of the world, such as Latin America in es-419.
  const suitsReader = reader.region
    ? /\d/.test(written.region)
    : written.region === likely(reader.language)?.region;
  return suitsReader ? 3 : 2;
}

function bestTag(tags: string[], readerTag: string): string | undefined {
  const { language } = parseLanguage(readerTag);
  const own = tags.filter((tag) => parseLanguage(tag).language === language);
  const scores = own.map((tag) => suitability(tag, readerTag));
  const best = Math.max(0, ...scores);
  return best > 0 ? own[scores.indexOf(best)] : undefined;
}

export type Localized = Record<string, string>;

/** The text that is nearest to that language in script and region, or else the English one, or else the first. */
export function pickLanguage(texts: Localized | undefined, language: string | null): string | undefined {
  if (!texts) return undefined;
  // A send is checked in each of its languages. With a search for each, the time would grow with their square.
  if (language && Object.hasOwn(texts, language)) return texts[language];
  const tags = Object.keys(texts);
  const best = tags.length > 1 ? (bestTag(tags, language ?? '') ?? bestTag(tags, 'en')) : undefined;
  return texts[best ?? tags[0] ?? ''];
}

const languageNames = new Intl.DisplayNames('en', { type: 'language', fallback: 'none' });
const knownCodes = new Set(OLD_CODES.keys());

/** A tag that a device can have. So `jp` is none, and nor is `spa`, which devices write as `es`. */
export function isLanguageTag(tag: string): boolean {
  const code = /^([a-z]{2,3})(?:[-_][a-z\d]{1,8}){0,3}$/i.exec(tag)?.[1]?.toLowerCase();
  if (!code) return false;
  if (knownCodes.has(code)) return true;
  if (!languageNames.of(code) || new Intl.Locale(code).language !== code) return false;
  knownCodes.add(code);
  return true;
}

/** It has nothing that a person could see. */
export const isBlankText = (value: string) => /^[\s\p{Cc}\p{Default_Ignorable_Code_Point}]*$/u.test(value);

/** Text by language tag. Generated clients fill the languages that were not set with null. */
export const localized = (maxLength: number) =>
  z
    .record(
      z.string(),
      text(maxLength).nullable(),
      'must be an object of text by language tag, such as {"en": "Hello", "pt-BR": "Olá"}',
    )
    .meta({ maxProperties: MAX_LANGUAGES })
    .superRefine((texts, context) => {
      const tags = Object.keys(texts);
      if (tags.length > MAX_LANGUAGES) return context.addIssue(`has more than ${MAX_LANGUAGES} languages`);
      const wrong = tags.find((tag) => texts[tag] && !isLanguageTag(tag));
      if (wrong === undefined) return;
      context.addIssue(
        `${JSON.stringify(wrong.slice(0, 64))} is not a language tag. A tag is a language's ISO 639 code, ` +
          'with a script or a region if needed, as in {"en": "Hello", "pt-BR": "Olá", "zh-Hant": "你好"}',
      );
    })
    .transform(
      (texts) =>
        Object.fromEntries(
          Object.entries(texts).filter(([, value]) => value && !isBlankText(value)),
        ) as Localized,
    );
