export { ensureCertificate } from './certificate.ts';
export * from './client.ts';
export { simulatedDevice, webSubscription } from './devices.ts';
export type { Behaviour, Platform } from './devices.ts';
export type { InboxCounts } from './inboxes.ts';
export type { PushCounts } from './pushes.ts';
export type { RuleOptions } from './rules.ts';
export { startSandbox } from './server.ts';
