import { expect } from '@jest/globals';
import { addDevices, eventually, send, toEveryone } from '../support/index.ts';

/** A real app with a credential for each provider, a device on each, and confirmations by webhook. */
export async function setUpTenant(stack) {
  const { sandbox } = stack;
  const credentials = { ...(await sandbox.issueApns()).fields, ...(await sandbox.issueFcm()).fields };
  const app = await stack.createApp({ sandbox: false, fcm_max_per_second: 0, ...credentials });
  const devices = [];
  for (const platform of ['ios', 'android', 'web']) {
    devices.push(...(await addDevices(app, 1, { platform, behaviour: 'receives' })));
  }
  const inbox = sandbox.inbox();
  const { segredo } = (await app.put('/confirmacoes', { modo: 'webhook', url: inbox.url })).body;
  await inbox.setSecrets(segredo);
  return { app, inbox, devices, webhookSecret: segredo };
}

export const loopbackWebhooks = { PUSHMESH_WEBHOOK_ALLOW_CIDRS: '127.0.0.1/32' };

/** Waits until the notification's three receipts and its completion have come, signed, to the inbox. */
export const expectConfirmed = ({ inbox }, id) =>
  eventually(async () => {
    const events = (await inbox.requests())
      .filter(({ verified }) => verified)
      .map(({ body }) => JSON.parse(body));
    const mine = events.filter((event) => event.notification_id === id);
    expect(mine).toContainEqual(expect.objectContaining({ evento: 'notification.completed', successful: 3 }));
    expect(new Set(mine.flatMap((event) => event.player_id ?? [])).size).toBe(3);
  });

export const expectMainJob = async (tenant) => expectConfirmed(tenant, await send(tenant.app, toEveryone));
