export * from './read.ts';
export * from './streams.ts';
