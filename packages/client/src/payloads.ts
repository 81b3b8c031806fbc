import type { NotificationView, PING_TYPE, PlayerDimensions } from './contracts.ts';

/** A body of the `pushmesh` format, or a message of the stream. */
export type Confirmation = { app_id: string; quando: string; canal: 'webhook' | 'stream' } & (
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

/** An event in the `standard` and `mosaqo` formats. */
export interface EventPayload {
  id: string;
  type: string;
  /** The app's id. */
  workspaceId: string;
  occurredAt: string;
  data: { notification?: NotificationView; player?: PlayerDimensions; [field: string]: unknown };
}
