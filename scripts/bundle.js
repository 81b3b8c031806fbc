// Bundles the calling workspace into one file that runs without node_modules.
// An argument `name=folder` copies files that it serves to `dist/<name>`.
import { cpSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

await build({
  entryPoints: ['src/main.ts'],
  outfile: 'dist/main.mjs',
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node24',
  sourcemap: true,
  sourcesContent: false,
  // CommonJS dependencies require Node's own modules at run time.
  banner: {
    js: "import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);",
  },
});

for (const [name, folder] of process.argv.slice(2).map((argument) => argument.split('='))) {
  rmSync(`dist/${name}`, { recursive: true, force: true });
  cpSync(folder, `dist/${name}`, { recursive: true });
}
