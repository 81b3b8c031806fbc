import { PROOF_LENGTH, type Message } from './provider.ts';

/** A JSON text around the receipt proof, which is the only part that differs between devices. */
export interface Template {
  head: string;
  tail: string;
}

/** `fields` must have at least one value. */
export function templateOf(fields: object): Template {
  return { head: '{"pm_rcpt":"', tail: `",${JSON.stringify(fields).slice(1)}` };
}

export function templateBytes({ head, tail }: Template): number {
  return head.length + PROOF_LENGTH + Buffer.byteLength(tail);
}

/** What a mobile app finds in every push, beside the caller's `data`. */
export function mobileFields(message: Message) {
  return {
    pm_msg_id: message.notificationId,
    pm_url: message.url,
    pm_big_picture: message.bigPicture,
    pm_buttons: message.buttons?.length ? message.buttons : undefined,
  };
}

/** OneSignal's SDKs ignore a push without this. */
export function oneSignalCustom(message: Message) {
  return { i: message.notificationId, a: message.data, u: message.url };
}

/** Pushes with one tag replace each other, so a repeat of a notification shows once. */
export const displayTag = (message: Message) => message.collapseId || message.notificationId;
