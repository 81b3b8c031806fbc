import { defineConfig } from 'vite';

export default defineConfig({
  build: {
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    // Libraries say "use client", which only matters to a server that renders React.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { '/api': process.env.PUSHMESH_URL ?? 'http://127.0.0.1:3000' } },
});
