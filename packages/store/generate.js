// Generates the Prisma client. That needs no schema engine, so Prisma is told not to download one.
import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';

execFileSync('prisma', ['generate', '--no-hints', '--schema', '../../prisma'], {
  stdio: 'inherit',
  env: { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' },
});

// A service ships without the migrations' files, but must know which ones it needs.
const names = readdirSync('../../prisma/migrations').map((file) => file.replace(/\.sql$/, ''));
writeFileSync('src/generated/migrations.ts', `export const migrationNames = ${JSON.stringify(names)};\n`);
