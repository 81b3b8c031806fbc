import { apnsPayload, sendApns } from './send-apns.ts';
import { textbookProof } from './textbook-proof.ts';

export const PUSHES_IN_FLIGHT = 200;

export const RECORD_DELIVERY = 'INSERT INTO textbook.deliveries VALUES ($1, $2, $3)';

export interface Device {
  id: string;
  token: string;
}

export const push = (notificationId: string, alert: object, { id, token }: Device) =>
  sendApns(token, apnsPayload(alert, notificationId, textbookProof(notificationId, id)));
