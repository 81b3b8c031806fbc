import type { StreamMessage } from '@pushmesh/client';
import { backoffMs, pause } from '@pushmesh/runtime';
import { pushmeshHeaders } from '@pushmesh/webhooks';
import got from 'got';

export interface Destination {
  url: string;
  secret: string;
}

const TIMEOUT_MS = 10_000;
/** For a server that answers, but not with a 2xx. One event must not hold the others back for ever. */
const MAX_REFUSALS = 3;

async function post({ url, secret }: Destination, { id, event }: StreamMessage, signal: AbortSignal) {
  const body = JSON.stringify(event);
  const headers = pushmeshHeaders({ id, type: event.evento, body }, secret, new Date(), 'stream');
  const request = got.stream.post(url, {
    body,
    headers,
    signal,
    followRedirect: false,
    throwHttpErrors: false,
    decompress: false,
    timeout: { request: TIMEOUT_MS },
  });
  // As for a real webhook, the status alone decides.
  return new Promise<number | Error>((resolve) =>
    request
      .on('response', ({ statusCode }: { statusCode: number }) => resolve(statusCode))
      .on('error', resolve)
      .resume(),
  );
}

/** Posts one event. It waits as long as it takes for a server that is restarting, or paused in a debugger. */
export async function forward(
  destination: Destination,
  message: StreamMessage,
  stopping: AbortSignal,
): Promise<'delivered' | 'given_up' | 'stopped'> {
  const subject = `${message.event.evento} ${message.id}`;
  let refusals = 0;
  let silences = 0;
  while (!stopping.aborted) {
    const answer = await post(destination, message, stopping);
    if (answer instanceof Error) {
      if (silences++ === 0 && !stopping.aborted)
        console.log(`... ${subject} waits: ${answer.message || 'no connection'}`);
    } else if (answer >= 200 && answer < 300) {
      console.log(`${answer} ${subject}`);
      return 'delivered';
    } else if (++refusals === MAX_REFUSALS) {
      console.log(`${answer} ${subject} given up after ${MAX_REFUSALS} tries`);
      return 'given_up';
    } else {
      console.log(`${answer} ${subject} will be tried again`);
    }
    await pause(backoffMs(refusals + silences, 250, 2000, 0), stopping);
  }
  return 'stopped';
}
