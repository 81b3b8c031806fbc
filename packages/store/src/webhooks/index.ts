export * from './backlog.ts';
export * from './due.ts';
export * from './endpoints.ts';
export * from './events.ts';
export * from './lease.ts';
export * from './log.ts';
export * from './record.ts';
export * from './upkeep.ts';
