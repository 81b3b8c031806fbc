import { isPersonal, personalize } from '@pushmesh/providers';
import { loadOutgoing, type Database, type Outgoing } from '@pushmesh/store';
import { LRUCache } from 'lru-cache';

export interface Sendable extends Omit<Outgoing, 'userIds'> {
  users: Set<string> | undefined;
  /** Undefined if the text is the same for everyone who shares a language. */
  fillFor: ReturnType<typeof personalize> | undefined;
}

/** Loads notifications for sending. A bulk one is kept, as each of its chunks needs it again. */
export function createNotificationLoader(db: Database) {
  const kept = new LRUCache<string, Sendable>({ max: 20 });
  return async (ids: string[], bulk: boolean): Promise<Map<string, Sendable>> => {
    const found = new Map<string, Sendable>();
    const missing = ids.filter((id) => {
      const notification = kept.get(id);
      return !(notification && found.set(id, notification));
    });
    for (const { userIds, ...outgoing } of missing.length > 0 ? await loadOutgoing(db, missing) : []) {
      const fillFor = isPersonal(outgoing.content) ? personalize(outgoing.content) : undefined;
      const notification = { ...outgoing, users: userIds ? new Set(userIds) : undefined, fillFor };
      found.set(outgoing.id, notification);
      if (bulk) kept.set(outgoing.id, notification);
    }
    return found;
  };
}
