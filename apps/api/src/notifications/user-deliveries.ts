import {
  listUserDeliveries,
  RECENT_PUSHES,
  SEARCHED_USER_DEVICES,
  type DeliveryView,
  type RecentPush,
  type UserPush,
} from '@pushmesh/contracts';
import type { Queryable } from '@pushmesh/store/db';
import { findUserDevices, type Device } from '@pushmesh/store/devices';
import type { Notification } from '@pushmesh/store/notifications';
import type { Router } from '../http/router.ts';
import { aliasIn } from '../users/aliases.ts';
import { readUser } from '../users/view.ts';

/** A send chooses its audience when it starts, so one that started before a login was not meant for that user. */
export const predatesUser = ({ createdAt, sendAfter }: Notification, { joinedUserAt }: Device) =>
  joinedUserAt !== null && createdAt < joinedUserAt && sendAfter < joinedUserAt;

type ReadRecent = (device: Device) => Promise<{ notifications: (DeliveryView & RecentPush)[] }>;

/** The ids of notifications rise with time. */
const newestFirst = (a: UserPush, b: UserPush) =>
  b.send_after - a.send_after || b.notification_id.localeCompare(a.notification_id);

export function addUserDeliveriesRoute(router: Router, db: Queryable, readRecent: ReadRecent): void {
  router(listUserDeliveries, async ({ app, params }) => {
    const user = await readUser(db, app.id, aliasIn(params));
    const pushes = new Map<string, UserPush>();
    // One device at a time, so that one call cannot take the whole connection pool.
    for (const device of await findUserDevices(db, user.id, SEARCHED_USER_DEVICES)) {
      const { notifications } = await readRecent(device);
      for (const { name, text, queued_at, send_after, ...delivery } of notifications) {
        if (delivery.predates_user) continue;
        const { notification_id } = delivery;
        const push = pushes.get(notification_id) ?? {
          notification_id,
          name,
          text,
          queued_at,
          send_after,
          deliveries: [],
        };
        push.deliveries.push({ ...delivery, device_type: device.deviceType, device_model: device.model });
        pushes.set(notification_id, push);
      }
    }
    return { notifications: [...pushes.values()].toSorted(newestFirst).slice(0, RECENT_PUSHES) };
  });
}
