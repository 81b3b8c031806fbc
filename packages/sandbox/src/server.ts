import { constants, createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import type { Socket } from 'node:net';
import { listen, type Logger, type RunningService } from '@pushmesh/runtime';
import { Connections, FIRST_STREAM_LIMIT } from './connections.ts';
import { json, type Answer } from './exchange.ts';
import { createRouter } from './routes.ts';
import type { Fault } from './rules.ts';

const MAX_BODY_BYTES = 16 * 2 ** 20;

export interface SandboxOptions {
  host: string;
  port: number;
  cert: Buffer;
  key: Buffer;
  /** Where simulated devices send their receipts. */
  apiUrl: string;
  log: Logger;
}

/** Nothing, if it is too large. The rest is still read, so that the sender gets its answer. */
async function readBody(request: AsyncIterable<Buffer>): Promise<Buffer | undefined> {
  const chunks = [];
  let bytes = 0;
  for await (const chunk of request) if ((bytes += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  return bytes <= MAX_BODY_BYTES ? Buffer.concat(chunks) : undefined;
}

function send(reply: Answer | Fault, request: Http2ServerRequest, response: Http2ServerResponse): void {
  if (reply === 'stall') return;
  if (typeof reply !== 'string') response.writeHead(reply.status, reply.headers).end(reply.body ?? '');
  else if (request.httpVersionMajor === 1) request.socket.destroy();
  else if (reply === 'refuse') request.stream.close(constants.NGHTTP2_REFUSED_STREAM);
  else request.stream.close(constants.NGHTTP2_INTERNAL_ERROR);
}

export async function startSandbox({
  host,
  port,
  cert,
  key,
  apiUrl,
  log,
}: SandboxOptions): Promise<RunningService> {
  const connections = new Connections();
  const route = createRouter(connections, apiUrl, key);

  async function handle(request: Http2ServerRequest): Promise<Answer | Fault> {
    const { method, headers } = request;
    const url = URL.parse(`https://${headers[':authority'] ?? headers.host}${request.url}`);
    const connection = request.httpVersionMajor === 2 ? connections.of(request.stream.session) : undefined;
    const body = await readBody(request);
    if (!url) return json(400, { reason: 'BadPath' });
    return body
      ? route({ method, url, headers, body, connection })
      : json(413, { reason: 'PayloadTooLarge' });
  }

  const server = createSecureServer(
    {
      cert,
      key,
      allowHTTP1: true,
      maxSessionMemory: 64,
      settings: { maxConcurrentStreams: FIRST_STREAM_LIMIT },
    },
    (request, response) => {
      handle(request)
        .then((reply) => send(reply, request, response))
        .catch((err: unknown) => {
          if (!request.aborted) log.warn({ err }, 'request failed');
          send('reset', request, response);
        });
    },
  );
  const sockets = new Set<Socket>();
  server.on('session', (session) => connections.add(session));
  server.on('connection', (socket: Socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));

  return {
    log,
    url: `https://${await listen(server, host, port)}`,
    async stop() {
      // Held and stalled requests would never finish by themselves.
      for (const socket of sockets) socket.destroy();
      await server[Symbol.asyncDispose]();
    },
  };
}
