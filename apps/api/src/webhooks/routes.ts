import { mosaqoSubscriptionRoutes, subscriptionRoutes } from '@pushmesh/contracts';
import type { Context } from '../context.ts';
import type { Router } from '../http/router.ts';
import { addConfirmationRoutes } from './confirmations.ts';
import { addOperationRoutes } from './operations.ts';
import { createEndpoints } from './endpoints.ts';
import { addPublishRoute } from './publish.ts';
import { addSubscriptionRoutes } from './subscriptions.ts';

export function addWebhookRoutes(router: Router, context: Context): void {
  const endpoints = createEndpoints(context);
  addPublishRoute(router, context);
  addConfirmationRoutes(router, context, endpoints);
  for (const [routes, defaultFormat] of [
    [subscriptionRoutes, 'standard'],
    [mosaqoSubscriptionRoutes, 'mosaqo'],
  ] as const) {
    addSubscriptionRoutes(router, context, endpoints, routes, defaultFormat);
    addOperationRoutes(router, context, endpoints, routes);
  }
}
