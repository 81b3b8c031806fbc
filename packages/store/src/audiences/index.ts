export * from './audience.ts';
export * from './rule-sql.ts';
