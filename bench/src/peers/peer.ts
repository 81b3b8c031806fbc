import { createServer } from 'node:http';
import { listen, parseSettings } from '@pushmesh/runtime';
import express, { Router } from 'express';
import { z } from 'zod';

export const settings = parseSettings(
  z.object({
    DATABASE_URL: z.string(),
    REDIS_URL: z.string(),
    PUSHMESH_APNS_URL: z.string(),
    SINK_URL: z.string(),
  }),
);

/** Serves `routes` under /api/v1 until the benchmark ends this process. */
export async function serve(routes = Router()): Promise<void> {
  const app = express().disable('etag').disable('x-powered-by').use(express.json()).use('/api/v1', routes);
  const server = createServer({ keepAliveTimeout: 600_000 }, app);
  process.on('disconnect', () => process.exit());
  process.send?.({ listening: `http://${await listen(server, '127.0.0.1', 0)}` });
}

type Run = () => Promise<unknown>;

/** Serves a peer that works through `count` items by itself. Only what `prepare` returns is timed. */
export function serveLoop(prepare: (count: number) => Run | Promise<Run>): Promise<void> {
  let run: Run;
  return serve(
    Router()
      .post('/prepare', async (request, response) => {
        run = await prepare((request.body as { count: number }).count);
        response.json({});
      })
      .post('/run', async (_, response) => {
        await run();
        response.json({});
      }),
  );
}
