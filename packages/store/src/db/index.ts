export * from './database.ts';
export * from './errors.ts';
export * from './group-commit.ts';
export * from './lease.ts';
export * from './migrate.ts';
export * from './open.ts';
export * from './persist.ts';
export * from './vault.ts';
