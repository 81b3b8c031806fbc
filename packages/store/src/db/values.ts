import type { BuiltInType } from '@pushmesh/contracts';
import { Prisma } from '../generated/client.ts';

/** A batch as one parameter, for `json_to_recordset`. */
export const asJson = (value: unknown) => Prisma.sql`${JSON.stringify(value)}::json`;

/**
 * A list of numbers or UUIDs as one parameter. Prisma would convert each element separately, and without the
 * subquery the planner would estimate each element's selectivity.
 */
export const asArray = (values: readonly (number | string)[], type: 'bigint' | 'uuid') =>
  Prisma.sql`(SELECT ${`{${values.join(',')}}`}::${Prisma.raw(type)}[])::${Prisma.raw(type)}[]`;

/**
 * Inlines constants in a statement's text. Never pass it input. As parameters they would change the
 * estimates, and Postgres would plan even a prepared statement anew each time.
 */
export const asConstants = (...values: (number | string)[]) =>
  Prisma.raw(values.map((value) => (typeof value === 'number' ? value : `'${value}'`)).join(', '));

/** Casts a value to Prisma's type for a json column. */
export const toJsonColumn = (value: object) => value as Prisma.InputJsonObject;

/** The lowest UUIDv7 of a moment. Ids follow time, so old rows are a range of the primary key. */
export const firstIdAt = (time: Date) => time.getTime().toString(16).padStart(12, '0').padEnd(32, '0');

/** No UUID sorts after it. */
export const LAST_ID = 'f'.repeat(32);

/** Event types as SQL literals. They are not parameters, since those would not match a partial index. */
export const eventTypeSql = (...types: BuiltInType[]) => asConstants(...types);

/** A timestamp as Unix milliseconds, with its fraction. */
export const unixMsSql = (time: Prisma.Sql) => Prisma.sql`(extract(epoch FROM ${time}) * 1000)::float8`;
