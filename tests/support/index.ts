export * from './http.ts';
export { tempFolder } from './processes.ts';
export { certificate, onCleanup } from './run.ts';
export * from './stack.ts';
export * from './stores.ts';
export * from './wait.ts';
export * from './pushes.ts';
