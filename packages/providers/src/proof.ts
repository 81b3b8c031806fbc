import { createHmac, type KeyObject } from 'node:crypto';
import { PROOF_LENGTH } from './provider.ts';

/** The `pm_rcpt` of one push. Only the device that got the push knows it, which makes a receipt a proof. */
export const receiptProof = (
  app: { id: string; proofKey: KeyObject },
  notificationId: string,
  deviceId: string,
) =>
  createHmac('sha256', app.proofKey)
    .update(`${app.id}.${notificationId}.${deviceId}`, 'latin1')
    .digest('base64url')
    .slice(0, PROOF_LENGTH);
