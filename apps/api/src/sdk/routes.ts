import { getVapidPublicKey } from '@pushmesh/contracts';
import { createCache } from '@pushmesh/runtime';
import { findCredentials } from '@pushmesh/store/apps';
import type { Context } from '../context.ts';
import { notFound } from '../http/errors.ts';
import type { Router } from '../http/router.ts';

export function addVapidKeyRoute(router: Router, { db }: Context): void {
  const keys = createCache(async (appId) => {
    const credential = (await findCredentials(db, [appId])).find(({ provider }) => provider === 'webpush');
    return (credential?.summary as { vapid_public_key?: string } | undefined)?.vapid_public_key;
  });

  router(getVapidPublicKey, async ({ app, response }) => {
    const key = await keys.get(app.id);
    if (!key) throw notFound('VAPID key');
    // Every page that a subscriber opens asks.
    response.setHeader('Cache-Control', 'max-age=600');
    return { vapid_public_key: key };
  });
}
