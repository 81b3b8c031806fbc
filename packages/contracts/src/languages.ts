import { z } from 'zod';
import { text } from './fields.ts';

/** Text by language tag. Generated clients fill the languages that were not set with null. */
export const localized = (maxLength: number) =>
  z
    .record(
      z.string().regex(/^[a-z]{2,8}([-_][a-z\d]{1,8}){0,3}$/i),
      text(maxLength).nullable(),
      'must be an object of text by language tag, such as {"en": "Hello", "pt-BR": "Olá"}',
    )
    .refine((texts) => Object.keys(texts).length <= 200, 'has more than 200 languages')
    .transform(
      (texts) => Object.fromEntries(Object.entries(texts).filter(([, value]) => value)) as Localized,
    );

export type Localized = Record<string, string>;

export const normalizeLanguage = (tag: string) => tag.toLowerCase().replaceAll('_', '-');

/** The exact tag, then ever shorter forms of it, then English, then the first given. */
export function pickLanguage(texts: Localized | undefined, language: string | null): string | undefined {
  if (!texts) return undefined;
  const entries = Object.entries(texts);
  if (entries.length <= 1) return entries[0]?.[1];
  const byTag = new Map(entries.map(([tag, value]) => [normalizeLanguage(tag), value]));
  for (const parts = normalizeLanguage(language ?? '').split('-'); parts.length > 0; parts.pop()) {
    const found = byTag.get(parts.join('-'));
    if (found !== undefined) return found;
  }
  return byTag.get('en') ?? entries[0]?.[1];
}
