import type { BuiltInType, EventNotification, EventUser, PING_TYPE, PlayerDimensions } from './contracts.ts';

interface Envelope {
  app_id: string;
  quando: string;
  canal: 'webhook' | 'stream';
}

/** What the confirmations destination and the stream get. */
export type Confirmation = Envelope &
  (
    | {
        evento: 'delivery.received' | 'delivery.clicked';
        notification_id: string;
        /** Missing only where the app's privacy setting hides it. */
        player_id?: string;
      }
    | {
        evento: 'notification.completed';
        notification_id: string;
        successful: number;
        failed: number;
        errored: number;
        recipients: number;
      }
    | { evento: typeof PING_TYPE }
  );

/**
 * An event in the `pushmesh` format. `Own` names the app's own types that the subscription has: were it any
 * string, comparing `evento` would no longer tell the compiler which fields there are.
 */
export type PushmeshPayload<Own extends string = never> =
  | Confirmation
  | (Envelope & {
      evento: Exclude<BuiltInType, Confirmation['evento']> | Own;
      data: EventPayload['data'];
      user?: EventUser;
    });

/** An event in the `standard` and `mosaqo` formats. */
export interface EventPayload {
  id: string;
  type: string;
  /** The app's id. */
  workspaceId: string;
  occurredAt: string;
  /** Of an event that was published with a user, if the app allows the dimension `external_user_id`. */
  user?: EventUser;
  data: { notification?: EventNotification; player?: PlayerDimensions; [field: string]: unknown };
}
