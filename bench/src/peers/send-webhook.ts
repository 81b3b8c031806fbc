import { createHmac, randomUUID } from 'node:crypto';
import { Agent } from 'node:https';
import got from 'got';
import { settings } from './peer.ts';

export const WEBHOOKS_IN_FLIGHT = 64;

const client = got.extend({
  agent: { https: new Agent({ keepAlive: true }) },
  retry: { limit: 0 },
  timeout: { request: 10_000 },
  followRedirect: false,
  decompress: false,
});

export const newEvent = () =>
  JSON.stringify({
    evento: 'delivery.received',
    app_id: randomUUID(),
    notification_id: randomUUID(),
    player_id: randomUUID(),
    quando: new Date(),
    canal: 'webhook',
  });

export async function sendWebhook(id: string, body: string): Promise<number> {
  const signature = `sha256=${createHmac('sha256', 'textbook').update(body).digest('hex')}`;
  const headers = { 'content-type': 'application/json', 'x-pm-entrega-id': id, 'x-pm-assinatura': signature };
  return (await client.post(`${settings.SINK_URL}/webhook`, { headers, body })).statusCode;
}
