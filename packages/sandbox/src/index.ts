export { ensureCertificate } from './certificate.ts';
export * from './client.ts';
export { simulatedDevice, simulatedDevices, webSubscription } from './devices.ts';
export type { Behaviour, DeviceOptions, DeviceRow, Platform } from './devices.ts';
export type { InboxCounts, InboxRequest } from './inboxes.ts';
export type { Push, PushCounts } from './pushes.ts';
export type { RuleOptions } from './rules.ts';
export type { Scope } from './scope.ts';
export { startSandbox, type SandboxOptions } from './server.ts';
