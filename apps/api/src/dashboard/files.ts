import { join } from 'node:path';
import express, { type Express } from 'express';

/** The build copies the dashboard next to the bundle. */
const folder = join(import.meta.dirname, 'dashboard');

const policy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

const pageHeaders = {
  'Content-Security-Policy': policy.join('; '),
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  'Cache-Control': 'no-cache',
  Vary: 'Accept',
};

/** Comes after every route: a browser that opens any other path gets the page, which routes by itself. */
export function serveDashboard(server: Express): void {
  // An asset's name holds a hash of its content.
  server.use(
    '/assets',
    express.static(join(folder, 'assets'), { immutable: true, maxAge: '1y', redirect: false }),
  );
  server.get(/^(?!\/(?:api|v1|assets)(?:\/|$))/i, (request, response, next) => {
    if (!request.headers.accept?.includes('text/html')) return next();
    response.sendFile('index.html', { root: folder, headers: pageHeaders, lastModified: false });
  });
}
