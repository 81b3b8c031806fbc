import { connectDatabase, hotQuery, isTransient, isUniqueViolation } from '@pushmesh/store/db';
import { startPgBouncer } from '../operations/programs.ts';
import { connectSql, createDatabase, onCleanup, waitFor } from '../support/index.ts';

function connect(url) {
  const db = connectDatabase(url, 1);
  onCleanup(() => db.$disconnect());
  return db;
}

const countPrepared = async (db) =>
  (await db.$queryRaw`SELECT count(*)::int AS count FROM pg_prepared_statements`)[0].count;

test('a statement is prepared once, unless it is said to vary', async () => {
  const db = connect(await createDatabase({ migrated: false }));
  for (const value of [1, 2]) expect(await hotQuery(db)`SELECT ${value}::int AS value`).toEqual([{ value }]);
  await hotQuery(db, { prepared: false })`SELECT ${3}::int AS other`;
  expect(await countPrepared(db)).toBe(1);
});

test('nothing is prepared through PgBouncer', async () => {
  const db = connect(await startPgBouncer(await createDatabase({ migrated: false })));
  expect(await hotQuery(db)`SELECT ${1}::int AS value`).toEqual([{ value: 1 }]);
  expect(await countPrepared(db)).toBe(0);
});

test('a plan for an empty table is given up once the table has grown', async () => {
  const url = await createDatabase({ migrated: false });
  const [db, sql] = [connect(url), connectSql(url)];
  await sql`CREATE TABLE items (id int PRIMARY KEY) WITH (autovacuum_enabled = off)`;
  await sql`INSERT INTO items VALUES (0)`;
  await sql`VACUUM ANALYZE items`;
  const scansWhole = async () => {
    await hotQuery(db)`SELECT FROM items WHERE id = 7`;
    const plan = await db.$queryRaw`EXPLAIN EXECUTE hot0`;
    return JSON.stringify(plan).includes('Seq Scan');
  };
  expect(await scansWhole()).toBe(true);
  await sql`INSERT INTO items SELECT generate_series(1, 20000)`;
  await waitFor(async () => !(await scansWhole()));
});

test('a column whose type is changed spoils one call, not the connection', async () => {
  const db = connect(await createDatabase({ migrated: false }));
  await db.$executeRaw`CREATE TABLE items AS SELECT 1::smallint AS id`;
  const read = () => hotQuery(db)`SELECT id FROM items`;
  await read();
  await db.$executeRaw`ALTER TABLE items ALTER id TYPE integer`;
  await expect(read()).rejects.toThrow('result type');
  expect(await read()).toEqual([{ id: 1 }]);
});

test('its errors are told apart as those of Prisma are, and a cut connection is replaced', async () => {
  const db = connect(await createDatabase({ migrated: false }));
  await db.$executeRaw`CREATE TABLE items (id int PRIMARY KEY)`;
  const repeated = await hotQuery(db)`INSERT INTO items VALUES (1), (1)`.catch((error) => error);
  expect([isUniqueViolation(repeated), isTransient(repeated)]).toEqual([true, false]);
  const cut = await hotQuery(db)`SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(1)`.catch(
    (error) => error,
  );
  expect(isTransient(cut)).toBe(true);
  expect(await hotQuery(db)`SELECT 1 AS one`).toEqual([{ one: 1 }]);
});
