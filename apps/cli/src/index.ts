export * from './api-client.ts';
export type { Child, Reporter } from './local/child.ts';
export * from './local/console.ts';
export * from './local/platform.ts';
export * from './local/scratch.ts';
export * from './sandbox-app.ts';
