export * from './backoff.ts';
export * from './cache.ts';
export * from './config.ts';
export * from './logger.ts';
export * from './monitor.ts';
export * from './pumps.ts';
export * from './repeat.ts';
export * from './service.ts';
