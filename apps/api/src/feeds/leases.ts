import { MAX_STREAMS_PER_APP } from '@pushmesh/contracts';
import { repeat } from '@pushmesh/runtime';
import { closeStream, openStream, renewStreams, STREAM_RENEWAL_MS } from '@pushmesh/store/feeds';
import type { Context } from '../context.ts';
import { ApiError } from '../http/errors.ts';

/** Gives the function that counts `run` as one of an app's streams for as long as it lasts. */
export function createStreamLeases({ db, log, stopping }: Context) {
  const openIds = new Set<string>();
  const stop = repeat(log, 'renewing streams', STREAM_RENEWAL_MS, async () => {
    if (openIds.size > 0) await renewStreams(db, [...openIds]);
  });
  stopping.addEventListener('abort', () => void stop());

  return async (appId: string, run: () => Promise<void>): Promise<void> => {
    const id = await openStream(db, appId, MAX_STREAMS_PER_APP);
    if (!id) {
      const message = `This app has ${MAX_STREAMS_PER_APP} open streams, which is the limit`;
      throw new ApiError(429, 'too_many_streams', message, 'Close one, or share one.').retryAfter(5);
    }
    openIds.add(id);
    try {
      await run();
    } finally {
      openIds.delete(id);
      await closeStream(db, id).catch((err: unknown) => log.warn({ err }, 'stream left to lapse'));
    }
  };
}
