import { randomUUIDv7 } from 'node:crypto';
import { BODY, TITLE } from '../workload.ts';
import { serveLoop } from './peer.ts';
import { push, PUSHES_IN_FLIGHT, RECORD_DELIVERY, type Device } from './textbook-push.ts';
import { completions, queueOf, sql, work } from './textbook.ts';

const PAGE = 1000;

interface Job {
  notificationId: string;
  device: Device;
}

const queue = queueOf<Job>('campaign');
const worker = work<Job>('campaign', PUSHES_IN_FLIGHT, async ({ notificationId, device }) => {
  const status = await push(notificationId, { title: TITLE, body: BODY }, device);
  await sql(RECORD_DELIVERY, notificationId, device.id, status);
});

await serveLoop((count) => async () => {
  const notificationId = randomUUIDv7();
  const done = completions(worker, count);
  for (let queued = 0, after = '0'; queued < count; queued += PAGE) {
    const page = await sql<Device & { seq: string }>(
      'SELECT seq, id, token FROM devices WHERE seq > $1 AND subscribed ORDER BY seq LIMIT $2',
      after,
      Math.min(PAGE, count - queued),
    );
    await queue.addBulk(page.map((device) => ({ name: 'push', data: { notificationId, device } })));
    after = page.at(-1)!.seq;
  }
  await done;
});
