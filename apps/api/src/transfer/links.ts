import { createHmac } from 'node:crypto';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { fullPath, MAX_DOWNLOADS, STALLED_DOWNLOAD_SECONDS, type Route } from '@pushmesh/contracts';
import { AcquireError, KeyedSemaphore } from '@pushmesh/runtime';
import { findKey, type App } from '@pushmesh/store/apps';
import type { Database } from '@pushmesh/store/db';
import { findOperator } from '@pushmesh/store/operators';
import type { Request, Response } from 'express';
import type { Context } from '../context.ts';
import { roleIn } from '../http/authorize.ts';
import { sameSecret, type Caller } from '../http/caller.ts';
import { ApiError } from '../http/errors.ts';

// No file is stored. A link holds what to export, signed, and any replica reads the rows as it is downloaded.

interface Grant {
  expiresAt: number;
  /** The link works only while whoever asked for it could ask again. */
  keyId?: string;
  /** Changes when the key's secret is rotated, which ends the link. Links from earlier releases have none. */
  secretMark?: string;
  operatorId?: string;
}

/** What links lead to. It is signed too, so that a link to one kind opens no other. */
type Kind = 'export' | 'recipients';

// The key also signs receipt proofs. Those start with the app's id, so neither can pass for the other.
const sign = (app: App, kind: Kind, encoded: string) =>
  createHmac('sha256', app.proofKey).update(`${kind}.${app.id}.${encoded}`).digest('base64url');

const markOf = (keyHash: string) => keyHash.slice(0, 8);

async function creatorHasAccess(
  db: Database,
  app: App,
  { keyId, secretMark, operatorId }: Grant,
): Promise<boolean> {
  if (!operatorId) {
    const key = keyId && (await findKey(db, app.id, keyId));
    return key ? !secretMark || secretMark === markOf(key.hash) : false;
  }
  const operator = await findOperator(db, { id: operatorId });
  return operator !== undefined && roleIn(operator, app.id) !== undefined;
}

const newLinkHint = 'Ask for the export again, which gives a new link.';

/** Not 403 or 404, which OneSignal's users take for "not ready yet", and poll. */
export const linkEnded = (message: string) => new ApiError(410, 'link_expired', message, newLinkHint);

interface Asker {
  app: App;
  caller: Caller;
  request: Request;
}

interface Download {
  params: { app_id: string };
  query: { export: string; signature: string };
}

/** Makes and opens the links of one kind, each of which holds a `Wanted`. */
export const signedLinks = <Wanted extends object>({ db, apps }: Context, kind: Kind) => ({
  create({ app, caller, request }: Asker, download: Route, wanted: Wanted, forSeconds: number): string {
    const grant: Grant = {
      expiresAt: Date.now() + forSeconds * 1000,
      keyId: caller.kind === 'key' ? caller.keyId : undefined,
      secretMark: caller.kind === 'key' ? markOf(caller.keyHash) : undefined,
      operatorId: caller.kind === 'operator' ? caller.operator.id : undefined,
    };
    const encoded = Buffer.from(JSON.stringify({ ...grant, ...wanted })).toString('base64url');
    const path = fullPath(download).replace(':app_id', app.id);
    return `${request.protocol}://${request.host}${path}?export=${encoded}&signature=${sign(app, kind, encoded)}`;
  },

  async open({ params, query }: Download): Promise<{ app: App; wanted: Wanted }> {
    const app = await apps.get(params.app_id);
    if (!app || !sameSecret(sign(app, kind, query.export), query.signature))
      throw new ApiError(403, 'invalid_link', "The link's signature is wrong", newLinkHint);
    const wanted = JSON.parse(Buffer.from(query.export, 'base64url').toString()) as Grant & Wanted;
    if (wanted.expiresAt <= Date.now() || !(await creatorHasAccess(db, app, wanted)))
      throw linkEnded('The link has expired, or its maker has lost access');
    return { app, wanted };
  },
});

/** Room for a whole batch of rows, so that zlib's thread packs one while the next is written. */
const GZIP_BUFFERS = { chunkSize: 256 * 1024, writableHighWaterMark: 1024 * 1024 };

async function sendCsv(response: Response, fileName: string, csv: AsyncIterable<string>): Promise<void> {
  response.attachment(fileName).setHeader('Cache-Control', 'no-store');
  if (response.req.method === 'HEAD') return void response.end();
  // Close only if the reader has stalled. The socket is also idle while we search for a rare segment's
  // devices.
  response.setTimeout(
    STALLED_DOWNLOAD_SECONDS * 1000,
    () => response.writableNeedDrain && response.destroy(),
  );
  const sent = fileName.endsWith('.gz')
    ? pipeline(csv, createGzip(GZIP_BUFFERS), response)
    : pipeline(csv, response);
  await sent.catch((error: NodeJS.ErrnoException) => {
    // If a read fails after the caller has hung up, the pipeline reports both.
    const causes = (error instanceof AggregateError ? error.errors : [error]) as NodeJS.ErrnoException[];
    const hasHungUp = causes.some(({ code }) => code === 'ERR_STREAM_PREMATURE_CLOSE');
    if (!hasHungUp) throw error;
  });
}

const tooManyDownloads = () =>
  new ApiError(
    429,
    'too_many_at_once',
    `This app has ${MAX_DOWNLOADS} downloads running`,
    'Use the same link again once one has ended.',
  ).retryAfter(10);

/** Returns the function that sends a file, within the app's limit on concurrent downloads of all kinds. */
export function createDownloader() {
  const slots = new KeyedSemaphore({ size: () => MAX_DOWNLOADS, maxWaiting: 0 });
  return async (app: App, response: Response, fileName: string, csv: AsyncIterable<string>) => {
    await slots
      .run(app.id, () => sendCsv(response, fileName, csv))
      .catch((error: unknown) => {
        throw error instanceof AcquireError ? tooManyDownloads() : error;
      });
    return undefined;
  };
}
export type Downloader = ReturnType<typeof createDownloader>;
