// Generates the Prisma client. That needs no schema engine, so Prisma is told not to download one.
import { execFileSync } from 'node:child_process';

execFileSync('prisma', ['generate', '--no-hints', '--schema', '../../prisma'], {
  stdio: 'inherit',
  env: { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' },
});
