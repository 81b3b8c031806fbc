import type { EventType, EventUser, WebhookEvent } from '@pushmesh/contracts';
import type { Queryable } from '../db/database.ts';
import { privacyView, type DeviceFacts } from '../devices/privacy.ts';
import { findNotificationsById } from '../notifications/read.ts';
import { notificationView } from '../notifications/view.ts';
import type { Endpoint } from './endpoints.ts';
import { notificationForDeviceEvent } from './privacy.ts';

/** A stored event, with what is known now of its device or user. */
export interface EventRow {
  id: string;
  type: EventType;
  occurredAtMs: number;
  data: string | null;
  notificationId: string | null;
  deviceId: string | null;
  device: DeviceFacts | null;
  user: EventUser | null;
}

type Viewer = Pick<Endpoint, 'appId' | 'format' | 'confirmations'> & { allowedDimensions: string[] };

/**
 * Reads the notifications that `rows` name. Gives the function that shows a row as this endpoint may see it.
 */
export async function createEventViewer(
  db: Queryable,
  { appId, format, confirmations, allowedDimensions }: Viewer,
  rows: EventRow[],
): Promise<(row: EventRow) => WebhookEvent> {
  const wanted = new Set<string>();
  for (const { type, notificationId } of rows) {
    const showsNotification = format !== 'pushmesh' || type === 'notification.completed';
    if (notificationId && showsNotification) wanted.add(notificationId);
  }
  const found = wanted.size > 0 ? await findNotificationsById(db, [...wanted]) : [];
  const notifications = new Map(
    found.map((notification) => {
      const whole = notificationView(notification);
      const limited = notificationForDeviceEvent(whole, allowedDimensions);
      return [notification.id, { whole, limited, requestId: notification.requestId }];
    }),
  );
  const showsDeviceId = confirmations || allowedDimensions.includes('player_id');
  const showsUser = allowedDimensions.includes('external_user_id');

  return ({ id, type, occurredAtMs, data, notificationId, deviceId, device, user }) => {
    const notification = notificationId ? notifications.get(notificationId) : undefined;
    return {
      id,
      appId,
      type,
      occurredAt: new Date(Math.round(occurredAtMs)),
      notificationId,
      deviceId: showsDeviceId ? deviceId : null,
      data,
      // The whole view is the exception, so that a type which is added later gets the limited one.
      notification: type === 'notification.completed' ? notification?.whole : notification?.limited,
      requestId: notification?.requestId,
      player: deviceId ? privacyView(allowedDimensions, device ?? { id: deviceId }) : undefined,
      user: showsUser ? user : null,
    };
  };
}
