import {
  createUser,
  deleteUser,
  getUser,
  tagUser,
  updateUser,
  type UserProperties,
} from '@pushmesh/contracts';
import { findUserDeviceIds } from '@pushmesh/store/devices';
import { eraseUser } from '@pushmesh/store/users';
import type { Context } from '../context.ts';
import { invalidField, notFound } from '../http/errors.ts';
import type { Router } from '../http/router.ts';
import type { Writer } from '../players/changes.ts';
import { writerOf } from '../players/writer.ts';
import { saveAll, setProperties, subscribe } from './changes.ts';
import { readUser } from './view.ts';

export function addUserRoutes(router: Router, context: Context): void {
  const { db } = context;

  async function propertyChanges(writer: Writer, userId: string, properties: UserProperties) {
    const ids = await findUserDeviceIds(db, writer.appId, userId);
    return ids.map((id) => setProperties(writer, userId, id, properties));
  }

  async function changeUser(writer: Writer, userId: string, properties: UserProperties) {
    const changes = await propertyChanges(writer, userId, properties);
    if (changes.length === 0) throw notFound('user');
    await saveAll(context, writer, changes);
  }

  router(createUser, async (call) => {
    const { app, body } = call;
    const writer = writerOf(context, call);
    const userId = body.identity.external_id;
    const properties = body.properties ?? {};
    const user = await readUser(db, app.id, userId);
    const changes = [
      ...(await propertyChanges(writer, userId, properties)),
      ...(body.subscriptions ?? []).map((subscription) => subscribe(writer, user, subscription, properties)),
    ];
    if (changes.length === 0 && Object.keys(properties).length > 0) {
      throw invalidField(
        'subscriptions',
        'subscriptions: properties are kept on devices, and this user has none',
        'Add a push subscription, or set the properties once a device has logged in.',
      );
    }
    await saveAll(context, writer, changes);
    return readUser(db, app.id, userId);
  });

  router(getUser, async ({ app, params }) => {
    const user = await readUser(db, app.id, params.external_id);
    if (user.subscriptions.length === 0) throw notFound('user');
    return user;
  });

  router(updateUser, async (call) => {
    const { app, params, body } = call;
    await changeUser(writerOf(context, call), params.external_id, body.properties ?? {});
    return { properties: (await readUser(db, app.id, params.external_id)).properties };
  });

  router(tagUser, async (call) => {
    await changeUser(writerOf(context, call), call.params.external_id, call.body);
    return { success: true };
  });

  router(deleteUser, async ({ app, params }) => {
    if (!(await eraseUser(db, app.id, params.external_id))) throw notFound('user');
    return { success: true };
  });
}
