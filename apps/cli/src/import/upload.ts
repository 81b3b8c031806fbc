import type { ImportAnswer, ImportRequest } from '@pushmesh/contracts';
import type { Got } from 'got';
import type { Batch } from './batches.ts';

/** Enough to keep the api and Postgres both busy. */
const IN_FLIGHT = 3;
/** With got's doubling waits, about four minutes. */
const RETRIES = 8;

/**
 * Sends the batches and gives their answers in order. A batch waits for the earlier ones that name the same
 * token, id or user. So the result is that of importing row by row, and no batch loses a race and runs twice.
 */
export async function* upload(
  api: Got,
  batches: AsyncIterable<Batch>,
  fields: Omit<ImportRequest, 'rows'>,
): AsyncGenerator<[Batch, ImportAnswer]> {
  const opening = `${JSON.stringify(fields).slice(0, -1)},"rows":[`;
  const send = (rows: Batch['sent'], retry: object) =>
    api
      .post('players/import', {
        body: `${opening}${rows.map(({ json }) => json).join(',')}]}`,
        headers: { 'content-type': 'application/json' },
        // A repeat changes nothing, so even a request that may have arrived is safe to send again.
        retry: { limit: RETRIES, methods: ['POST'], statusCodes: [408, 429, 500, 502, 503, 504], ...retry },
      })
      .json<ImportAnswer>();

  // A wrong URL or key shows at once, not after minutes of retries.
  await send([], { errorCodes: ['ECONNRESET', 'EPIPE'] });

  const flying: { batch: Batch; answer: Promise<ImportAnswer> }[] = [];
  async function land(): Promise<[Batch, ImportAnswer]> {
    const { batch, answer } = flying.shift() as (typeof flying)[number];
    return [batch, await answer];
  }
  for await (const batch of batches) {
    while (
      flying.length === IN_FLIGHT ||
      flying.some((earlier) => !earlier.batch.keys.isDisjointFrom(batch.keys))
    )
      yield await land();
    const answer = send(batch.sent, {});
    // It is awaited in its turn, and must not count as unhandled until then.
    answer.catch(() => {});
    flying.push({ batch, answer });
  }
  while (flying.length > 0) yield await land();
}
