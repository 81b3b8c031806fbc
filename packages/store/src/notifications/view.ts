import {
  platformNames,
  unixSeconds,
  type DeviceType,
  type NotificationView,
  type PlatformStats,
} from '@pushmesh/contracts';
import type { Notification } from './read.ts';

/** A notification as the API and the webhooks show it. */
export function notificationView(notification: Notification): NotificationView {
  const { successful, failed, errored, skipped, completedAt, localTimeSeconds } = notification;
  // Until the whole audience has been read, the estimate is the better figure.
  const recipients =
    notification.planCursor === null
      ? notification.recipients
      : Math.max(notification.recipients, notification.estimate - skipped);
  return {
    ...notification.content,
    ...notification.target,
    id: notification.id,
    app_id: notification.appId,
    name: notification.name,
    external_id: notification.externalId,
    sent_by: notification.sentBy,
    status: statusOf(notification),
    lane: notification.lane,
    recipients,
    successful,
    failed,
    errored,
    skipped,
    received: notification.received,
    converted: notification.clicked,
    remaining: recipients - successful - failed - errored,
    canceled: notification.canceledAt !== null,
    queued_at: unixSeconds(notification.createdAt),
    send_after: unixSeconds(notification.sendAfter),
    completed_at: completedAt && unixSeconds(completedAt),
    updated_at: notification.updatedAt.toISOString(),
    ttl: notification.ttlSeconds,
    delayed_option: localTimeSeconds === null ? null : 'timezone',
    delivery_time_of_day:
      localTimeSeconds === null ? null : new Date(localTimeSeconds * 1000).toISOString().slice(11, 19),
    throttle_rate_per_minute: notification.throttlePerMinute,
    ...readBreakdown(notification.breakdown),
  };
}

function statusOf({ canceledAt, completedAt, startedAt, sendAfter, createdAt }: Notification) {
  if (canceledAt) return 'canceled';
  if (completedAt) return 'completed';
  return !startedAt && sendAfter > createdAt ? 'scheduled' : 'sending';
}

function readBreakdown(breakdown: Record<string, number>) {
  const platforms: Record<string, PlatformStats> = {};
  const reasons = new Map<string, NotificationView['reasons'][number]>();
  for (const [key, count] of Object.entries(breakdown)) {
    const [deviceType, ...outcome] = key.split(':');
    const { status, reason } = readOutcome(outcome.join(':'));
    if (reason) {
      const before = reasons.get(status + reason)?.count ?? 0;
      reasons.set(status + reason, { status, reason, count: before + count });
    }
    if (status === 'skipped') continue;
    const platform = platformNames[Number(deviceType) as DeviceType];
    platforms[platform] ??= { successful: 0, failed: 0, errored: 0, received: 0, converted: 0 };
    platforms[platform][status === 'clicked' ? 'converted' : (status as keyof PlatformStats)] += count;
  }
  return {
    platform_delivery_stats: platforms,
    reasons: [...reasons.values()].sort((a, b) => b.count - a.count),
  };
}

/** Reads "<status>[:<reason>]", the form in which outcomes are stored. */
export function readOutcome(outcome: string): { status: string; reason: string | null } {
  const [status = '', ...reason] = outcome.split(':');
  return { status, reason: reason.join(':') || null };
}
