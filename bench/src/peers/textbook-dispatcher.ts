import { serve } from './peer.ts';
import { push, PUSHES_IN_FLIGHT, RECORD_DELIVERY, type Device } from './textbook-push.ts';
import { sql, transaction, work } from './textbook.ts';

// It finds a user's devices by this column, where pushmesh goes through `users`.
await sql('CREATE INDEX IF NOT EXISTS textbook_by_user ON devices (external_user_id, app_id)');

work<string>('send', PUSHES_IN_FLIGHT, async (id) => {
  const devices = await sql<Device & { alert: object }>(
    `SELECT d.id, d.token, n.alert FROM textbook.notifications n
     JOIN devices d ON d.app_id = n.app_id AND d.external_user_id = n.user_id AND d.subscribed WHERE n.id = $1`,
    id,
  );
  const statuses = await Promise.all(devices.map((device) => push(id, device.alert, device)));
  await transaction(async (inTransaction) => {
    for (const [index, device] of devices.entries())
      await inTransaction(RECORD_DELIVERY, id, device.id, statuses[index]);
    await inTransaction('UPDATE textbook.notifications SET completed_at = now() WHERE id = $1', id);
  });
});

await serve();
