import { z } from 'zod';
import type { Dimension } from './apps.ts';
import type { NotificationView } from './notifications.ts';
import { appKey, defineRoute } from './route.ts';

export const confirmationTypes = ['delivery.received', 'delivery.clicked', 'notification.completed'] as const;

const aboutDevices = [
  'delivery.received',
  'delivery.clicked',
  'player.subscribed',
  'player.unsubscribed',
] as const;

/** Subscribing to one of these takes the scope `players:read`. */
export const deviceEventTypes: readonly string[] = aboutDevices;

export const PING_TYPE = 'teste.ping';

const builtIn = [
  ...aboutDevices,
  'notification.completed',
  'stats.aggregate_ready',
  'credential.failing',
  'webhook.disabled',
  PING_TYPE,
] as const;
export type BuiltInType = (typeof builtIn)[number];
export const builtInTypes: readonly string[] = builtIn;

/** A device as an app's privacy setting lets it be seen: a dimension that is off has no key. */
export type PlayerDimensions = Partial<Record<Dimension, string | null>>;

/** An event with the summaries of its subjects, ready to be written in any format. */
export interface WebhookEvent {
  id: string;
  appId: string;
  type: string;
  occurredAt: Date;
  notificationId?: string | null;
  deviceId?: string | null;
  /** JSON text, which is passed on as it is. */
  data?: string | null;
  notification?: NotificationView;
  /** Of the call that made the notification. It is for the log, and in no body. */
  requestId?: string;
  player?: PlayerDimensions;
}

export const eventType = z
  .string()
  .regex(/^\w[\w.:/-]{0,127}$/, 'must be a name such as order.paid: up to 128 letters, digits and . _ - : /');

export const MAX_EVENT_BYTES = 256 * 1024;

export const publishEvent = defineRoute({
  method: 'post',
  path: '/events',
  summary: "Publish an event of the app's own to the subscriptions that name its type",
  access: appKey('events:write', 'webhooks:write'),
  body: z.object({
    type: eventType.refine((type) => !builtInTypes.includes(type), 'a built-in type cannot be published'),
    data: z.record(z.string(), z.unknown(), 'must be a JSON object'),
  }),
  response: z.object({ id: z.string(), type: z.string() }),
  repeat: 'with_key',
});
