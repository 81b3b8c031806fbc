import { addKeyRoutes } from './apps/keys.ts';
import { addAppRoutes } from './apps/routes.ts';
import type { Context } from './context.ts';
import type { Router } from './http/router.ts';
import { addInAppRoutes } from './inapp/routes.ts';
import { addDeliveryRoutes } from './notifications/deliveries.ts';
import { addNotificationRoutes } from './notifications/read.ts';
import { addSendRoute } from './notifications/send.ts';
import { addStatsRoute } from './notifications/stats.ts';
import { addAccountRoutes } from './operators/accounts.ts';
import { addOversightRoutes } from './operators/oversight.ts';
import { addSessionRoutes } from './operators/sessions.ts';
import { addSimulatedDevicesRoute } from './operators/simulated-devices.ts';
import { addPlayerRoutes } from './players/routes.ts';
import { addReceiptRoute } from './receipts/routes.ts';
import { addVapidKeyRoute } from './sdk/routes.ts';
import { addSegmentRoutes } from './segments/routes.ts';
import { addTemplateRoutes } from './templates/routes.ts';
import { addWebhookRoutes } from './webhooks/routes.ts';
import { addExportRoutes } from './transfer/export.ts';
import { addImportRoute } from './transfer/import.ts';
import { addPushSubscriptionRoutes } from './users/subscriptions.ts';
import { addUserRoutes } from './users/routes.ts';

/** Express tries routes in order: the busiest come first, and a fixed path before one with an id. */
export function addRoutes(router: Router, context: Context): void {
  addReceiptRoute(router, context);
  addSendRoute(router, context);
  addPlayerRoutes(router, context);
  addInAppRoutes(router, context);
  addVapidKeyRoute(router, context);
  addStatsRoute(router, context);
  addNotificationRoutes(router, context);
  addDeliveryRoutes(router, context);
  addUserRoutes(router, context);
  addPushSubscriptionRoutes(router, context);
  addImportRoute(router, context);
  addExportRoutes(router, context);
  addSegmentRoutes(router, context);
  addTemplateRoutes(router, context);
  addWebhookRoutes(router, context);
  addAppRoutes(router, context);
  addKeyRoutes(router, context);
  addSessionRoutes(router, context);
  addAccountRoutes(router, context);
  addOversightRoutes(router, context);
  addSimulatedDevicesRoute(router, context);
}
