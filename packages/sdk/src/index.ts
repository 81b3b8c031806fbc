export { createPushMesh, type PushMesh, type Status } from './core/pushmesh.ts';
export * from './core/types.ts';
