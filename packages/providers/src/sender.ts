import type { Message, Outcome, Send } from './provider.ts';

/** What each provider implements. */
export interface Sender {
  prepare(message: Message, bulk: boolean): Send;
  /** Makes a request that reaches no device, and says what came of it. */
  probe(): Promise<Outcome>;
  retireConnections(): void;
}

export const probeMessage: Message = {
  notificationId: 'credential-check',
  oneSignalPayload: false,
  priority: 'normal',
  ttlSeconds: 0,
};
