import { createKey, deleteKey, listKeys, rotateKey, scopes, type KeyView } from '@pushmesh/contracts';
import { findApp, findKeys, issueKey, replaceKey, revokeKey, type ApiKey } from '@pushmesh/store/apps';
import type { Context } from '../context.ts';
import { ApiError, notFound } from '../http/errors.ts';
import type { Router } from '../http/router.ts';

const keyView = (key: ApiKey): KeyView => ({
  id: key.id,
  name: key.name,
  scopes: key.scopes.length > 0 ? key.scopes : scopes,
  last_four: key.lastFour,
  created_at: key.createdAt.toISOString(),
  expires_at: key.expiresAt?.toISOString() ?? null,
});

export function addKeyRoutes(router: Router, { db, keys }: Context): void {
  async function requireAppId({ app_id }: { app_id: string }) {
    if (!(await findApp(db, app_id))) throw notFound('app');
    return app_id;
  }

  router(createKey, async ({ params, body }) => {
    const appId = await requireAppId(params);
    const issued = await issueKey(db, {
      appId,
      name: body.name,
      scopes: [...new Set(body.scopes)],
      first: false,
    });
    return { ...keyView(issued), key: issued.key };
  });

  router(listKeys, async ({ params }) => (await findKeys(db, await requireAppId(params))).map(keyView));

  router(deleteKey, async ({ params }) => {
    if (!(await revokeKey(db, params.app_id, params.key_id))) throw notFound('key');
    keys.clear();
    return { success: true };
  });

  router(rotateKey, async ({ params, body }) => {
    const issued = await replaceKey(db, await requireAppId(params), body.key_id, body.grace_seconds);
    if (!issued) {
      const message = 'There is no such key, or it has been rotated already';
      throw new ApiError(404, 'not_found', message, 'List the keys and pass a key_id.', 'key_id');
    }
    keys.clear();
    return { id: issued.id, basic_auth_key: issued.key };
  });
}
