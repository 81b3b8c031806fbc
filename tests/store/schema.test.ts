import { readdirSync, readFileSync } from 'node:fs';
import { connectSql, createDatabase } from '../support/index.ts';

const columnTypes = {
  String: 'text',
  Boolean: 'bool',
  Int: 'int4',
  BigInt: 'int8',
  Float: 'float8',
  Json: 'jsonb',
  Bytes: 'bytea',
  Uuid: 'uuid',
  SmallInt: 'int2',
  Timestamptz: 'timestamptz',
};

function modelColumns() {
  const folder = new URL('../../prisma/models/', import.meta.url);
  const schema = readdirSync(folder)
    .map((file) => readFileSync(new URL(file, folder), 'utf8'))
    .join('\n');
  return [...schema.matchAll(/^model \w+ \{([^]*?)^\}/gm)].flatMap(([, model]) => {
    const table = /@@map\("(\w+)"\)/.exec(model)[1];
    return [...model.matchAll(/^ +(\w+) +(\w+)(\[\]|\?)?(.*)$/gm)].map(
      ([, field, type, modifier, attributes]) => {
        const native = /@db\.(\w+)/.exec(attributes)?.[1];
        const base = native === 'Json' ? 'json' : columnTypes[native ?? type];
        const column = /@map\("(\w+)"\)/.exec(attributes)?.[1] ?? field;
        return `${table}.${column} ${modifier === '[]' ? `_${base}` : base}${modifier === '?' ? '?' : ''}`;
      },
    );
  });
}

test('the Prisma models describe exactly the migrated tables', async () => {
  const rows = await connectSql(await createDatabase())`
    SELECT table_name || '.' || column_name || ' ' || udt_name ||
      CASE WHEN is_nullable = 'YES' AND data_type <> 'ARRAY' THEN '?' ELSE '' END AS line
    FROM information_schema.columns WHERE table_schema = 'public' AND table_name <> 'migrations'
      AND table_name NOT IN (SELECT relname FROM pg_class WHERE relispartition)`;
  expect(new Set(modelColumns())).toEqual(new Set(rows.map(({ line }) => line)));
});
