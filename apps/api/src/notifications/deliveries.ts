import {
  everyone,
  explainOutcome,
  explainVerdict,
  getDelivery,
  listDeliveries,
  pickLanguage,
  RECENT_PUSHES,
  unixSeconds,
  type DeliveryView,
} from '@pushmesh/contracts';
import { eligibilityFor } from '@pushmesh/sending';
import type { App } from '@pushmesh/store/apps';
import { groupDevices, type DeviceFacts } from '@pushmesh/store/audiences';
import { findRecentNotificationIds, readHistory, type DeliveryOutcome } from '@pushmesh/store/chunks';
import { findDevice, type Device } from '@pushmesh/store/devices';
import { findNotificationsById, type Notification } from '@pushmesh/store/notifications';
import type { Context } from '../context.ts';
import { notFound } from '../http/errors.ts';
import type { Router } from '../http/router.ts';
import { requireNotification } from './read.ts';
import { addUserDeliveriesRoute, predatesUser } from './user-deliveries.ts';

const FINAL = new Set<DeliveryOutcome['status']>(['successful', 'failed', 'errored', 'skipped']);
const TRIED = new Set<DeliveryOutcome['status']>(['successful', 'failed', 'errored', 'retry']);

type History = Awaited<ReturnType<typeof readHistory>> & { facts: DeviceFacts };

/** Why a device is in none of a notification's chunks. */
function absence(notification: Notification, device: Device, retainedSince: Date) {
  if (notification.planCursor !== null) return { status: 'pending', reason: null };
  if (notification.sendAfter < retainedSince) return { status: 'skipped', reason: 'past_retention' };
  return {
    status: 'skipped',
    reason: device.seq > (notification.canceledCursor ?? Infinity) ? 'cancelled' : 'not_in_audience',
  };
}

/** What would keep a pending push back if its turn came now. */
function forecast({ sendAfter, options, canceledAt }: Notification, facts: DeviceFacts): string | undefined {
  const verdict = eligibilityFor({ now: new Date(), sendAfter, options, canceled: canceledAt !== null })(
    facts,
  );
  return verdict.action === 'send' ? undefined : explainVerdict(verdict);
}

function deliveryView(
  notification: Notification,
  device: Device,
  history: History,
  retainedSince: Date,
): DeliveryView {
  const steps = history.steps.filter(({ notificationId }) => notificationId === notification.id);
  const waiting = steps.find(({ state }) => state !== 'finished');
  const outcomes = steps.flatMap((step) =>
    step.state === 'finished' ? { at: step.at.toISOString(), status: step.status, reason: step.reason } : [],
  );
  const { status, reason } = waiting
    ? { status: 'pending', reason: outcomes.findLast((outcome) => outcome.reason)?.reason ?? null }
    : (outcomes.findLast((outcome) => FINAL.has(outcome.status)) ??
      absence(notification, device, retainedSince));
  const receiptAt = (type: string) =>
    history.receipts
      .find((receipt) => receipt.notificationId === notification.id && receipt.type === type)
      ?.createdAt.toISOString() ?? null;
  return {
    notification_id: notification.id,
    player_id: device.id,
    status: status as DeliveryView['status'],
    reason,
    explanation:
      (status === 'pending' && forecast(notification, history.facts)) || explainOutcome(status, reason),
    attempts: outcomes.filter((outcome) => TRIED.has(outcome.status) && outcome.reason !== 'expired'),
    next_attempt_at: waiting?.at.toISOString() ?? null,
    received_at: receiptAt('delivery.received'),
    clicked_at: receiptAt('delivery.clicked'),
    predates_user: predatesUser(notification, device),
  };
}

export function addDeliveryRoutes(router: Router, { db, settings }: Context): void {
  const retainedSince = () => new Date(Date.now() - settings.PUSHMESH_RETENTION_DAYS * 86_400_000);

  async function requireDevice(app: App, id: string) {
    const device = await findDevice(db, app.id, id);
    if (!device) throw notFound('player');
    return device;
  }

  async function readHistoryAndFacts(device: Device, notificationIds: string[]): Promise<History> {
    const [history, [facts = { unreachable: 'deleted' as const }]] = await Promise.all([
      readHistory(db, device, notificationIds),
      groupDevices(db, [device.seq], {
        audience: { kind: 'rule', include: everyone },
        now: new Date(),
        byTimezone: true,
      }),
    ]);
    return { ...history, facts };
  }

  router(getDelivery, async ({ app, params }) => {
    const notification = await requireNotification(db, app, params.id);
    const device = await requireDevice(app, params.player_id);
    return deliveryView(
      notification,
      device,
      await readHistoryAndFacts(device, [notification.id]),
      retainedSince(),
    );
  });

  async function readRecent(device: Device) {
    const ids = await findRecentNotificationIds(db, device, RECENT_PUSHES);
    const [notifications, history] = await Promise.all([
      findNotificationsById(db, ids),
      readHistoryAndFacts(device, ids),
    ]);
    return {
      notifications: notifications.map((notification) => ({
        ...deliveryView(notification, device, history, retainedSince()),
        name: notification.name,
        text: pickLanguage(notification.content.contents, device.language) ?? null,
        queued_at: unixSeconds(notification.createdAt),
        send_after: unixSeconds(notification.sendAfter),
      })),
    };
  }

  router(listDeliveries, async ({ app, params }) => readRecent(await requireDevice(app, params.id)));
  addUserDeliveriesRoute(router, db, readRecent);
}
