import { PrismaPg } from '@prisma/adapter-pg';
import { Prisma, PrismaClient } from './generated/client.ts';

export type Database = PrismaClient;
/** The database, or a transaction on it. */
export type Queryable = Prisma.TransactionClient;

export function connectDatabase(url: string, poolSize = 10): Database {
  const adapter = new PrismaPg({
    connectionString: url,
    max: poolSize,
    idleTimeoutMillis: 60_000,
    connectionTimeoutMillis: 5000,
    // Ends the wait on a half-open connection.
    query_timeout: 20_000,
    keepAlive: true,
    // Prisma writes and reads times without their zone, which is right only in a UTC session.
    // oxlint-disable-next-line typescript/no-misused-promises -- the pool awaits it, whatever its types say
    onConnect: (client) => client.query("SET TIME ZONE 'UTC'"),
  });
  return new PrismaClient({ adapter, transactionOptions: { maxWait: 5000, timeout: 20_000 } });
}

export const pingDatabase = (db: Database) => db.$queryRaw`SELECT 1`;

/** A batch as one parameter, for `json_to_recordset`. */
export const asJson = (value: unknown) => Prisma.sql`${JSON.stringify(value)}::json`;

/**
 * A list of numbers or UUIDs as one parameter. Prisma would convert each element by itself, and without the
 * subquery Postgres would weigh each one while planning.
 */
export const asArray = (values: readonly (number | string)[], type: 'bigint' | 'uuid') =>
  Prisma.sql`(SELECT ${`{${values.join(',')}}`}::${Prisma.raw(type)}[])::${Prisma.raw(type)}[]`;

/** The form of a value after a trip through a json column. */
export const toJsonColumn = (value: object) => value as Prisma.InputJsonObject;

/** The lowest UUIDv7 of a moment. Ids follow time, so old rows are a range of the primary key. */
export const firstIdAt = (time: Date) => time.getTime().toString(16).padStart(12, '0').padEnd(32, '0');
