export * from './provider.ts';
export * from './apns/credential.ts';
export * from './create-provider.ts';
export * from './fcm/credential.ts';
export * from './hosts.ts';
export * from './limits.ts';
export * from './webpush/credential.ts';
export { webPushProblem } from './webpush/subscription.ts';
export * from './simulator-credential.ts';
