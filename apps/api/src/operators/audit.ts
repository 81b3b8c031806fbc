import { fullPath, uuid, type Route, type Scope } from '@pushmesh/contracts';
import { insertAuditEntry } from '@pushmesh/store/operators';
import type { Response } from 'express';
import type { Context } from '../context.ts';
import { nameOf, type Caller } from '../http/caller.ts';
import { requestIdOf } from '../http/respond.ts';

const trafficScopes: Scope[] = ['notifications:write', 'players:write', 'receipts:write', 'events:write'];

/** What a backend does all day: sending, registering, publishing. Cancelling and deleting are rare. */
const isTraffic = ({ method, access }: Route) =>
  access.kind === 'device' ||
  (access.kind === 'app' &&
    method !== 'delete' &&
    access.scopes.some((scope) => trafficScopes.includes(scope)));

/** Decides once for a route whose calls go into the audit log. */
export function auditedCallers(route: Route): Caller['kind'][] {
  if (route.method === 'get') return [];
  return isTraffic(route) ? ['operator'] : ['operator', 'platform', 'key'];
}

export interface Change {
  route: Route;
  caller: Caller;
  appId: string | undefined;
  params: unknown;
  body: unknown;
  answer: unknown;
  response: Response;
}

/** Only our own ids are kept. A user's id can be personal, and must not outlive an erasure. */
function subjectOf({ route, params = {}, answer = {} }: Change): string | null {
  if (route.path.includes('/users')) return null;
  const { id, key_id } = params as Record<string, unknown>;
  return uuid.safeParse(id ?? key_id ?? (answer as { id?: unknown }).id).data ?? null;
}

/** A dry run and a send that reached nobody have an empty id. A replay was recorded the first time. */
const changedNothing = ({ answer = {}, response }: Change) =>
  (answer as { id?: unknown }).id === '' || response.hasHeader('Idempotent-Replayed');

/** Records which fields were given, never their values: those hold secrets and message text. */
export async function recordChange({ db, log }: Context, change: Change): Promise<void> {
  if (changedNothing(change)) return;
  const { route, caller, body = {}, response } = change;
  const subjectId = subjectOf(change);
  const entry = {
    appId: change.appId ?? (route.path === '/apps' ? subjectId : null),
    actorKind: caller.kind,
    actor: caller.kind === 'operator' ? caller.operator.email : nameOf(caller),
    route: `${route.method.toUpperCase()} ${fullPath(route)}`,
    summary: route.summary.replace(/[.;:,] .*| \(.*?\)/g, ''),
    subjectId,
    fields: Object.keys(body as object).filter((field) => field !== 'app_id'),
    requestId: requestIdOf(response),
  };
  // The change is committed, and its answer may hold a secret that is shown only once, so it must not fail now.
  await insertAuditEntry(db, entry).catch((err: unknown) =>
    log.error({ err, entry }, 'audit entry not stored'),
  );
}
