import { once } from 'node:events';
import type { Server } from 'node:net';
import { ConfigError } from './config.ts';
import type { Logger } from './logger.ts';
import { waitAtMost } from './repeat.ts';
import type { Tracer } from './tracing/tracer.ts';
import { tuneV8 } from './tune-v8.ts';

/** How long a stopping service goes on trying to record while Postgres is away. */
const MAX_STOP_MS = 25_000;
/** How long it then waits for a collector to take its last spans. */
const MAX_FLUSH_MS = 2000;

export interface RunningService {
  log: Logger;
  url: string;
  tracer?: Tracer;
  /** Finishes the running work, then closes every connection. */
  stop(): Promise<void>;
}

/**
 * Runs a service until SIGINT or SIGTERM. A parent that forked it hears `{ listening: url }`, and the
 * service stops with that parent, so that a killed launcher leaves nothing behind.
 */
export async function runService(
  start: () => Promise<RunningService>,
  { heapGrowthPercent = 100 } = {},
): Promise<never> {
  tuneV8(heapGrowthPercent);
  const stopRequested = new Promise((resolve) => {
    // `on`, not `once`: a second signal must not cut the drain short.
    for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, resolve);
  });
  const service = await start().catch((error: unknown) => {
    console.error(error instanceof ConfigError ? error.message : error);
    process.exit(1);
  });
  service.log.info({ url: service.url }, 'listening');
  if (process.connected) process.send?.({ listening: service.url });

  await stopRequested;
  setTimeout(() => {
    service.log.error('gave up stopping: work that was not recorded will be repeated');
    process.exit(1);
  }, MAX_STOP_MS);
  await service.stop();
  await waitAtMost(MAX_FLUSH_MS, service.tracer?.stop());
  service.log.info('stopped');
  process.exit(0);
}

/** Listens and returns `host:port` as it stands in a URL. */
export async function listen(server: Server, host: string, port: number, portName = 'PORT'): Promise<string> {
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new ConfigError(
      code === 'EADDRINUSE'
        ? `Port ${port} on ${host} is already in use. Stop what holds it, or set ${portName} to another.`
        : `Cannot listen on HOST ${host}, ${portName} ${port}: ${message}`,
    );
  }
  const { port: boundPort } = server.address() as { port: number };
  return `${host.includes(':') ? `[${host}]` : host}:${boundPort}`;
}
