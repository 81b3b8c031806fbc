import { createHmac } from 'node:crypto';

export const textbookProof = (notificationId: string, playerId: string) =>
  createHmac('sha256', 'textbook').update(`${notificationId}.${playerId}`).digest('base64url').slice(0, 22);
