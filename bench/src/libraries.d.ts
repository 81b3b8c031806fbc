// What is used of the libraries in bench/package.json, so that the project type-checks without them.

declare module 'undici' {
  export { Pool } from 'undici-types';
}

declare module '@parse/node-apn' {
  export class Notification {
    constructor(fields: object);
  }
  export class Provider {
    constructor(options: object);
    send(notification: Notification, tokens: string[]): Promise<{ failed: unknown[] }>;
  }
}

declare module 'firebase-admin/app' {
  export function initializeApp(options: object): unknown;
}

declare module 'firebase-admin/messaging' {
  export function getMessaging(): {
    sendEachForMulticast(message: object): Promise<{ responses: { error?: Error }[] }>;
  };
}

declare module 'web-push' {
  export function generateVAPIDKeys(): { publicKey: string; privateKey: string };
  export function sendNotification(subscription: object, payload: string, options: object): Promise<unknown>;
}

declare module 'pg-copy-streams' {
  import type { Readable, Writable } from 'node:stream';
  import type { Submittable } from 'pg';

  export function from(sql: string): Writable & Submittable;
  export function to(sql: string): Readable & Submittable;
}
