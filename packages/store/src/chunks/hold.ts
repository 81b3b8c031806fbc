import type { CredentialKey, CredentialVersion } from '../apps/credential-key.ts';
import type { Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';

const waitingFor = ({ appId, provider }: CredentialKey) =>
  Prisma.sql`app_id = ${appId}::uuid AND provider = ${provider} AND finished_at IS NULL AND lease IS NULL`;

/** Puts off what is due for a credential, or for one of its notifications, but never past its expiry. */
export async function holdChunks(db: Queryable, key: CredentialKey, forMs: number, notificationId?: string) {
  await db.$executeRaw`
    UPDATE chunks SET held = true, due_at = least(now() + ${forMs}::float8 * interval '1 ms', expires_at)
    WHERE id = ANY (ARRAY(
      SELECT id FROM chunks WHERE ${waitingFor(key)} AND due_at <= now()
        ${notificationId ? Prisma.sql`AND notification_id = ${notificationId}::uuid` : Prisma.empty}
      FOR UPDATE SKIP LOCKED
    ))`;
}

export async function resumeHeldChunks(db: Queryable, key: CredentialKey): Promise<void> {
  await db.$executeRaw`
    UPDATE chunks SET held = false, due_at = now()
    WHERE id = ANY (ARRAY(SELECT id FROM chunks WHERE ${waitingFor(key)} AND held FOR UPDATE SKIP LOCKED))`;
}

/** Covers the credential that was replaced while its old secret's refusals were still being recorded. */
export async function resumeIfReplaced(db: Queryable, { version, ...key }: CredentialVersion): Promise<void> {
  // The lock waits for a replacement that is under way, whose own resumption may have missed our chunks.
  const [current] = await db.$queryRaw<{ version: number }[]>`
    SELECT version FROM credentials WHERE app_id = ${key.appId}::uuid AND provider = ${key.provider} FOR SHARE`;
  if (current?.version !== version) await resumeHeldChunks(db, key);
}
