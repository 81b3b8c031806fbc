import {
  createPushSubscription,
  deletePushSubscription,
  transferPushSubscription,
  updatePushSubscription,
} from '@pushmesh/contracts';
import { deleteDevice, findDevice } from '@pushmesh/store/devices';
import type { Context } from '../context.ts';
import { notFound } from '../http/errors.ts';
import type { Router } from '../http/router.ts';
import { update } from '../players/changes.ts';
import { announceDeviceChange, writerOf } from '../players/writer.ts';
import { playerFieldsOf, saveAll, subscribe, transfer } from './changes.ts';
import { readUser, subscriptionView } from './view.ts';

export function addPushSubscriptionRoutes(router: Router, context: Context): void {
  const { db } = context;

  router(createPushSubscription, async (call) => {
    const { app, params, body } = call;
    const writer = writerOf(context, call);
    const user = await readUser(db, app.id, params.external_id);
    const [id] = await saveAll(context, writer, [subscribe(writer, user, body.subscription)]);
    const device = id && (await findDevice(db, app.id, id));
    if (!device) throw notFound('subscription');
    return { subscription: subscriptionView(device) };
  });

  router(updatePushSubscription, async (call) => {
    const writer = writerOf(context, call);
    await saveAll(context, writer, [update(writer, call.params.id, playerFieldsOf(call.body.subscription))]);
    return { success: true };
  });

  router(transferPushSubscription, async (call) => {
    const { app, params, body } = call;
    const writer = writerOf(context, call);
    const user = await readUser(db, app.id, body.identity.external_id);
    await saveAll(context, writer, [transfer(writer, user, params.id)]);
    return body;
  });

  router(deletePushSubscription, async ({ app, params }) => {
    if (!(await deleteDevice(db, app.id, params.id))) throw notFound('subscription');
    announceDeviceChange(context, app);
    return { success: true };
  });
}
