import { Prisma } from '../generated/client.ts';

type Element = (value: never) => string | number | boolean;

const quoted = (text: string) => `"${/["\\]/.test(text) ? text.replace(/["\\]/g, '\\$&') : text}"`;
const plain: Element = (value) => value;

const elements = {
  uuid: plain,
  boolean: plain,
  smallint: plain,
  integer: plain,
  bigint: plain,
  text: quoted,
  // JSON text holds no control characters, and without them JSON quotes a string just as an array does.
  jsonb: (value: object) => JSON.stringify(JSON.stringify(value)),
  timestamptz: (time: Date) => time.getTime(),
} satisfies Record<string, Element>;

export type ColumnType = keyof typeof elements;

/**
 * A SELECT that gives these rows, of which no two may be the same. It sends an array for each column that
 * varies, which for wide rows costs both Node and Postgres half as much as `json_to_recordset`.
 */
export function asRows<Field extends string>(
  rows: Partial<Record<NoInfer<Field>, unknown>>[],
  types: Record<Field, ColumnType>,
): Prisma.Sql {
  const columns = (Object.entries(types) as [Field, ColumnType][]).map(([field, type]) => {
    const first = rows[0]?.[field] ?? null;
    const varies = rows.some((row) => (row[field] ?? null) !== first);
    if (!varies && first === null) return Prisma.raw(`NULL::${type} AS "${field}"`);

    const element: Element = elements[type];
    const values = varies ? rows.map((row) => row[field] ?? null) : [first];
    const literal = `{${values.map((value) => (value === null ? 'NULL' : element(value as never))).join(',')}}`;
    const isTime = type === 'timestamptz';
    const array = `$::${isTime ? 'bigint' : type}[]`;
    const each = varies ? `unnest(${array})` : `(${array})[1]`;
    const column = `${isTime ? `to_timestamp(${each}::float8 / 1000)` : each} AS "${field}"`;
    return new Prisma.Sql(column.split('$'), [literal]);
  });
  return Prisma.join(columns, ', ', 'SELECT ');
}
