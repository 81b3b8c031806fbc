export * from './bodies.ts';
export * from './signing.ts';
