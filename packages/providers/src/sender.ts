import type { Message, Outcome, Send } from './provider.ts';

/** Sends with one credential. Each provider implements it. */
export interface Sender {
  prepare(message: Message, bulk: boolean): Send;
  /** Makes a request that reaches no device, and says what came of it. A `checkable` provider has it. */
  probe?(): Promise<Outcome>;
  retireConnections(): void;
}

export const probeMessage: Message = {
  notificationId: 'credential-check',
  oneSignalPayload: false,
  priority: 'normal',
  ttlSeconds: 0,
};
