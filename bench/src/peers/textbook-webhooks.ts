import { randomUUIDv7 } from 'node:crypto';
import { inBatches } from '../workload.ts';
import { serveLoop } from './peer.ts';
import { newEvent, sendWebhook, WEBHOOKS_IN_FLIGHT } from './send-webhook.ts';
import { completions, queueOf, sql, work } from './textbook.ts';

const queue = queueOf<string>('webhook');
const worker = work<string>('webhook', WEBHOOKS_IN_FLIGHT, async (id) => {
  const [event] = await sql<{ body: string }>('SELECT body FROM textbook.events WHERE id = $1', id);
  const status = await sendWebhook(id, event!.body);
  await sql(
    'UPDATE textbook.events SET attempts = attempts + 1, status = $2, delivered_at = now() WHERE id = $1',
    id,
    status,
  );
});

await serveLoop(async (count) => {
  await queue.pause();
  await inBatches(count, 1000, 1, async (indexes) => {
    const ids = indexes.map(() => randomUUIDv7());
    await sql(
      'INSERT INTO textbook.events (id, body) SELECT * FROM unnest($1::uuid[], $2::text[])',
      ids,
      ids.map(newEvent),
    );
    await queue.addBulk(ids.map((data) => ({ name: 'event', data })));
  });
  return () => Promise.all([completions(worker, count), queue.resume()]);
});
