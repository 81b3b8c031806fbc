import { Agent, request } from 'node:https';
import { isIP, type LookupFunction, type Socket } from 'node:net';
import type { AttemptView } from '@pushmesh/contracts';
import { retryAfterMs } from '@pushmesh/runtime';
import got, { type Response } from 'got';
import { LRUCache } from 'lru-cache';
import { hostOf, isReachable, type AddressRange } from './addresses.ts';
import { withoutUserIds, type SignedRequest } from './request.ts';
import { createResolve } from './resolve.ts';

const DEADLINE_MS = 10_000;
const MAX_RESPONSE_BYTES = 1024;
// Below the 5 s after which many servers close an idle connection, so that no request meets that close.
const IDLE_MS = 4000;
const BLOCKED = 'ERR_PRIVATE_ADDRESS';

/** Whatever the receiver does is a result, never an exception. */
export interface Attempt {
  view: AttemptView;
  retryAfterMs?: number;
}

export interface WebhookClient {
  /** Why a URL cannot be saved, if it cannot. A name that does not resolve yet can. */
  findFault(url: string, sandbox: boolean): Promise<string | undefined>;
  post(request: SignedRequest, sandbox: boolean): Promise<Attempt>;
}

interface Destination {
  url: URL;
  host: string;
  path: string;
  refused: boolean;
}

const client = got.extend({
  method: 'POST',
  followRedirect: false,
  decompress: false,
  throwHttpErrors: false,
  retry: { limit: 0 },
});

const blocked = (host: string) =>
  Object.assign(new Error(`${host} is a local or private address`), { code: BLOCKED });

/** The only way out to a URL that a tenant chose. */
export function createWebhookClient(
  settings: { PUSHMESH_WEBHOOK_ALLOW_CIDRS: AddressRange[]; PUSHMESH_SIMULATOR_URL?: string },
  { resolve = createResolve(), deadlineMs = DEADLINE_MS } = {},
): WebhookClient {
  const reachable = (address: string) => isReachable(address, settings.PUSHMESH_WEBHOOK_ALLOW_CIDRS);
  const isSimulator = (url: URL, sandbox: boolean) =>
    sandbox && url.origin === settings.PUSHMESH_SIMULATOR_URL;

  async function reachableAddresses(host: string) {
    const found = isIP(host) ? [{ address: host, family: isIP(host) }] : await resolve(host);
    const addresses = found.filter(({ address }) => reachable(address));
    if (addresses.length === 0) throw blocked(host);
    return addresses;
  }

  // The socket connects to the very addresses that were checked, so a name cannot change in between.
  const lookup: LookupFunction = (host, _, done) => {
    reachableAddresses(host).then(
      (addresses) => done(null, addresses),
      (error: Error) => done(error, []),
    );
  };
  const agentWith = (options: { lookup?: LookupFunction }) =>
    new Agent({
      keepAlive: true,
      timeout: IDLE_MS,
      autoSelectFamily: true,
      rejectUnauthorized: true,
      ...options,
    });
  const [guarded, toSimulator] = [agentWith({ lookup }), agentWith({})];

  const destinations = new LRUCache<string, Destination>({
    max: 1000,
    memoMethod(text) {
      const url = new URL(text);
      const host = hostOf(url);
      // Node looks up only names, so an address is checked here.
      return { url, host, path: url.pathname + url.search, refused: isIP(host) !== 0 && !reachable(host) };
    },
  });

  return {
    async findFault(text, sandbox) {
      const url = URL.parse(text);
      if (url?.protocol !== 'https:') return 'must be an https:// URL';
      if (url.username || url.password) return 'must not hold a user name or password';
      if (isSimulator(url, sandbox)) return undefined;
      return reachableAddresses(hostOf(url)).then(
        () => undefined,
        (error: NodeJS.ErrnoException) => (error.code === BLOCKED ? error.message : undefined),
      );
    },

    post({ url: text, headers, body }, sandbox) {
      const { url, host, path, refused } = destinations.memo(text);
      const agent = isSimulator(url, sandbox) ? toSimulator : guarded;
      const startedAt = Date.now();
      if (agent === guarded && refused) return Promise.resolve(unanswered(startedAt, blocked(host)));

      const lines = ['host', url.host, 'user-agent', 'pushmesh', 'content-length', String(body.length)];
      for (const header of Object.entries(headers)) lines.push(...header);
      // got would check each header, and pass some thirty unset options that Node then copies three times.
      const open = () => request({ host, port: url.port, path, method: 'POST', headers: lines, agent });

      return new Promise((settle) => {
        const stream = client.stream(text, { request: open });
        const chunks: Buffer[] = [];
        let bytes = 0;
        let response: Response | undefined;
        // Once there is a status, nothing that befalls the body changes the outcome.
        const finish = (error?: Error) => {
          clearTimeout(deadline);
          settle(response ? answered(startedAt, response, chunks) : unanswered(startedAt, error));
          stream.destroy();
        };
        const deadline = setTimeout(finish, deadlineMs);
        stream
          .on('response', (head: Response) => (response = head))
          .on('data', (chunk: Buffer) => {
            chunks.push(chunk);
            if ((bytes += chunk.length) > MAX_RESPONSE_BYTES) finish();
          })
          // A 101 hands the socket over, and nothing else would close it.
          .on('upgrade', (head: Response, socket: Socket) => {
            response = head;
            socket.destroy();
            finish();
          })
          // The answer can overtake Node's note that the request has left. Hanging up then would waste the
          // connection.
          .on('end', () => (stream.writableFinished ? finish() : stream.once('finish', finish)))
          .on('error', finish)
          .end(body);
      });
    },
  };
}

const timesSince = (startedAt: number) => ({
  at: new Date(startedAt).toISOString(),
  durationMs: Date.now() - startedAt,
});

function answered(startedAt: number, { statusCode: status, headers }: Response, chunks: Buffer[]): Attempt {
  const outcome = status >= 200 && status < 300 ? 'delivered' : 'refused';
  // Postgres cannot store a NUL.
  const response = Buffer.concat(chunks).toString('utf8', 0, MAX_RESPONSE_BYTES).replaceAll('\0', '\uFFFD');
  const error = status >= 300 && status < 400 ? 'Redirects are not followed' : null;
  return {
    view: { ...timesSince(startedAt), outcome, status, error, response: withoutUserIds(response) },
    retryAfterMs: retryAfterMs(headers['retry-after'], Date.now()),
  };
}

function unanswered(startedAt: number, fault?: NodeJS.ErrnoException): Attempt {
  const outcome = !fault ? 'timeout' : fault.code === BLOCKED ? 'blocked' : 'unreachable';
  // A certificate's names can end up in the message.
  const error = fault
    ? `${fault.code}: ${fault.message}`.replace(/[^ -~]+/g, ' ').slice(0, 300)
    : 'No answer in time';
  return { view: { ...timesSince(startedAt), outcome, status: null, error, response: null } };
}
