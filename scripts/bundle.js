// Bundles the calling workspace into one file that runs without node_modules.
// An argument `name=folder` copies files that it serves to `dist/<name>`.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const outfile = 'dist/main.mjs';

await build({
  entryPoints: ['src/main.ts'],
  outfile,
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

// V8 keeps the source in memory, at twice the size if one character is wide. esbuild leaves some in regular expressions.
const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
writeFileSync(outfile, readFileSync(outfile, 'utf8').replace(/[\u0080-\uffff]/g, escape));

for (const [name, folder] of process.argv.slice(2).map((argument) => argument.split('='))) {
  rmSync(`dist/${name}`, { recursive: true, force: true });
  cpSync(folder, `dist/${name}`, { recursive: true });
}
