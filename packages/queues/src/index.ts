export * from './producers.ts';
export * from './redis.ts';
export * from './worker.ts';
