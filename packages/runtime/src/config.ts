import { z } from 'zod';

/** A setting is wrong. The message is all the operator needs, so no stack is printed. */
export class ConfigError extends Error {}

export const secretSetting = z.string('is required').min(32, 'must have 32 characters or more');

export const urlSetting = (protocol: RegExp, example: string) =>
  z.url({ protocol, error: `must be a URL such as ${example}` });

export const wholeNumberSetting = z
  .string()
  .regex(/^\d{1,9}$/, 'must be a whole number')
  .transform(Number);

export const listSetting = <Item extends z.ZodType<unknown, string>>(item: Item) =>
  z
    .string()
    .transform((text) => text.split(',').map((part) => part.trim()))
    .pipe(z.array(item));

export const originSetting = urlSetting(/^https$/, 'https://example.com').transform(
  (url) => new URL(url).origin,
);

export const portSetting = wholeNumberSetting.pipe(z.number().max(65_535, 'must be a port number'));

export const databaseUrlSetting = urlSetting(/^postgres(ql)?$/, 'postgres://user:password@host/database');

/** The settings that every service reads. Port 0 takes any free one. */
export const serviceSettings = z.object({
  HOST: z.string().default('127.0.0.1'),
  PORT: portSetting.default(0),
  LOG_LEVEL: z.enum(['fatal', 'error', 'warn', 'info', 'debug', 'silent']).default('info'),
  DATABASE_URL: databaseUrlSetting,
  PUSHMESH_DATABASE_POOL_SIZE: wholeNumberSetting.pipe(z.number().min(1)).default(10),
  REDIS_URL: urlSetting(/^rediss?(\+(sentinel|cluster))?$/, 'redis://host:6379').refine(
    (url) => !url.includes('+sentinel:') || /\/\/[^/]+\/[^/?]/.test(url),
    "must end in the master's name, as in redis+sentinel://host:26379/mymaster",
  ),
  PUSHMESH_SECRET_KEY: secretSetting,
  PUSHMESH_OLD_SECRET_KEY: secretSetting.optional(),
  PUSHMESH_RETENTION_DAYS: wholeNumberSetting.pipe(z.number().min(1).max(3650)).default(30),
  PUSHMESH_SIMULATOR_URL: originSetting.optional(),
});

export function parseSettings<Schema extends z.ZodType>(
  schema: Schema,
  env: NodeJS.ProcessEnv = process.env,
): z.output<Schema> {
  // Compose files and manifests write "not set" as an empty value.
  const parsed = schema.safeParse(Object.fromEntries(Object.entries(env).filter(([, value]) => value)));
  if (parsed.success) return parsed.data;
  throw new ConfigError(
    parsed.error.issues.map((issue) => `${String(issue.path[0])}: ${issue.message}`).join('\n'),
  );
}
