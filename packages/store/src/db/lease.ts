import { Prisma } from '../generated/client.ts';
import { steadyForMs, type Queryable } from './database.ts';

const { sql } = Prisma;

/** A worker that dies, or freezes, loses its work after this long. */
export const LEASE_MS = 15_000;
export const leaseEndSql = sql`now() + ${LEASE_MS}::int * interval '1 ms'`;

/** Enough for a live worker to connect again and renew. */
const RETURN_GRACE_MS = 10_000;

/** Leases lapse while Postgres is away, though their holders live. So after its return they are left alone. */
export const mayTakeSql = (db: Queryable) =>
  steadyForMs(db) < RETURN_GRACE_MS ? sql`lease IS NULL` : sql`true`;
