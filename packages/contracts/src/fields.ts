import { z } from 'zod';
import { parseTime } from './time.ts';

export const MAX_BODY_BYTES = 2 * 1024 * 1024;
/** Without a key. It holds a device's largest tags. */
export const MAX_KEYLESS_BODY_BYTES = 64 * 1024;
export const MAX_NESTING = 32;
export const MAX_LIST_ITEMS = 25_000;
export const MAX_OBJECT_KEYS = 2500;
export const MAX_INTEGER = 2 ** 31 - 1;

export const uuid = z.guid('must be a UUID').toLowerCase();

export const text = (maxLength: number) => z.string().max(maxLength);

export const name = text(256).trim().min(1);

/** OneSignal's clients, and every query string, send numbers as text. The reference shows only the number. */
export const integer = (min: number, max = MAX_INTEGER) =>
  z
    .union([z.number(), z.string().regex(/^-?\d{1,16}$/, 'must be a whole number')], 'must be a whole number')
    .meta({ type: 'integer', anyOf: undefined, minimum: min, maximum: max })
    .transform(Number)
    .pipe(z.number().min(min).max(max).refine(Number.isInteger, 'must be a whole number'));

/** Past 2^53, reading JSON has already changed the number. */
export function hasExactNumbers(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return typeof value !== 'object' || value === null || Object.values(value).every(hasExactNumbers);
}
export const INEXACT_NUMBER = 'holds a number too large to keep exactly; send it as text';

/** Zod silently drops the key `__proto__` from a record, so it is refused before Zod runs. */
export const refusingProto = <Schema extends z.ZodType>(record: Schema) =>
  z.preprocess((given: z.input<Schema>, context) => {
    if (given && Object.hasOwn(given, '__proto__')) context.addIssue('must not have a key named __proto__');
    return given;
  }, record);

export const MAX_EXTERNAL_ID_LENGTH = 256;

/** Backends often hold a user id as a number. */
export const externalUserId = z.union(
  [text(MAX_EXTERNAL_ID_LENGTH), z.int().transform(String)],
  'must be text',
);

/** It is used in URL paths, where `DELETE …/identity/..` would become the call that erases the user. */
export const aliasLabel = text(128)
  .min(1)
  .refine((label) => label !== '.' && label !== '..', 'must not be "." or ".."');

export const time = z.union([text(100), z.number()], 'must be a time').transform((given, context) => {
  const parsed = parseTime(given);
  if (parsed) return parsed;
  context.addIssue(`"${given}" is not a time; write it like 2027-09-24T14:00:00-07:00`);
  return z.NEVER;
});

/** In a body or a query. */
export const appIdField = uuid
  .optional()
  .describe("The app's id. Only a call with an app key may leave it out.");

export const idParams = z.object({
  id: uuid.describe('The id of the record that the path names before it.'),
});
export const appParams = z.object({ app_id: uuid.describe("The app's id.") });

export const warnings = z
  .array(z.string())
  .optional()
  .describe('What was accepted, but may not do what you meant.');

/**
 * Those of the fields that `shape` declares and that are set. Every send pays for it, and `Object.fromEntries` takes
 * several times as long as this loop.
 */
export function pickFields<Fields extends object, Name extends keyof Fields>(
  fields: Fields,
  shape: Record<Name, unknown>,
): Partial<Pick<Fields, Name>> {
  const picked: Partial<Fields> = {};
  for (const name in fields) {
    if (Object.hasOwn(shape, name) && fields[name] !== undefined) picked[name] = fields[name];
  }
  return picked;
}
