import type { Queryable } from '../db/database.ts';

/** Counts before the password is checked, so that guesses sent at once cannot slip past the limit. */
export async function countAttempt(db: Queryable, counter: string, windowSeconds: number) {
  await db.$executeRaw`DELETE FROM password_attempts WHERE resets_at <= now()`;
  const [count] = await db.$queryRaw<[{ attempts: number; resetsInSeconds: number }]>`
    INSERT INTO password_attempts AS old VALUES (${counter}, 1, now() + ${windowSeconds}::int * interval '1 s')
    ON CONFLICT (counter) DO UPDATE SET attempts = old.attempts + 1
    RETURNING attempts, greatest(1, ceil(extract(epoch FROM resets_at - now())))::int AS "resetsInSeconds"`;
  return count;
}

export const uncountAttempt = (db: Queryable, counters: string[]) =>
  db.passwordAttempt.updateMany({
    where: { counter: { in: counters } },
    data: { attempts: { decrement: 1 } },
  });

/** Also clears the counters below it, which are named `<counter>/…`. */
export const clearAttempts = (db: Queryable, counter: string) =>
  db.passwordAttempt.deleteMany({ where: { OR: [{ counter }, { counter: { startsWith: `${counter}/` } }] } });
