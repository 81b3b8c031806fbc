export * from './references.ts';
export * from './segments.ts';
export * from './uses.ts';
