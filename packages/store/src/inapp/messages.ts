import type { InAppContent, InAppTarget } from '@pushmesh/contracts';
import { toJsonColumn, type Queryable } from '../db/database.ts';
import type { RuleAudience } from '../audiences/audience.ts';
import type { InAppMessage as MessageRow } from '../generated/client.ts';

/** Unlike a push, a message also reaches devices that are not subscribed, so its audience can tell them apart. */
export type InAppAudience = RuleAudience & { includeSubscribed: boolean; excludeSubscribed: boolean };

export interface InAppMessage extends Omit<MessageRow, 'content' | 'target' | 'audience' | 'counts'> {
  content: InAppContent;
  target: InAppTarget;
  audience: InAppAudience;
  counts: Record<string, number>;
}

export type InAppDraft = Omit<InAppMessage, 'counts' | 'createdAt' | 'updatedAt' | 'deletedAt'>;

/** Makes the edits of one app's messages take turns, until the transaction ends. */
export const lockInAppMessages = (tx: Queryable, appId: string) =>
  tx.$executeRaw`SELECT FROM apps WHERE id = ${appId}::uuid FOR NO KEY UPDATE`;

export async function saveInAppMessage(db: Queryable, draft: InAppDraft) {
  const data = {
    ...draft,
    content: toJsonColumn(draft.content),
    target: toJsonColumn(draft.target),
    audience: toJsonColumn(draft.audience),
    updatedAt: new Date(),
  };
  return (await db.inAppMessage.upsert({
    where: { id: draft.id },
    create: data,
    update: data,
  })) as InAppMessage;
}

export const findInAppMessage = async (db: Queryable, appId: string, id: string) =>
  (await db.inAppMessage.findFirst({ where: { id, appId, deletedAt: null } })) as InAppMessage | null;

export async function findInAppMessages(
  db: Queryable,
  appId: string,
  page: { limit: number; offset: number },
) {
  const where = { appId, deletedAt: null };
  const messages = await db.inAppMessage.findMany({
    where,
    orderBy: { id: 'desc' },
    take: page.limit,
    skip: page.offset,
  });
  return { messages: messages as InAppMessage[], total: await db.inAppMessage.count({ where }) };
}

/** Those that are active or will be, newest first. */
export const findLiveInAppMessages = async (db: Queryable, appId: string) =>
  (await db.inAppMessage.findMany({
    where: { appId, deletedAt: null, paused: false, OR: [{ endsAt: null }, { endsAt: { gt: new Date() } }] },
    orderBy: { id: 'desc' },
  })) as InAppMessage[];

export async function removeInAppMessage(db: Queryable, appId: string, id: string): Promise<boolean> {
  const where = { appId, id, deletedAt: null };
  return (await db.inAppMessage.updateMany({ where, data: { deletedAt: new Date() } })).count > 0;
}
