import type { Product } from '../bench.ts';
import { nowMs } from '../clock.ts';
import { earnReceipts } from './requests.ts';
import { loopPeer, shareOf, type Row } from './row.ts';

export const subscribe = ({ api, sink }: Product, fields: object = { format: 'pushmesh' }) =>
  api.post('/webhooks', { url: `${sink.url}/webhook`, eventTypes: ['delivery.received'], ...fields });

/** Lets `count` receipts pile up while the sender is down, then times how it drains them. */
export async function webhookRate(product: Product, count: number): Promise<number> {
  const { stack, sink, keyless } = product;
  const receipts = await earnReceipts(product, count);
  await sink.begin();
  await stack.without('webhook-sender', async () => {
    await keyless.flood('/receipts', receipts);
    await stack.settled();
  });
  const readyAt = nowMs();
  await stack.profiled(() => sink.arrived(count));
  const { firstAt, lastAt } = await sink.verify(count);
  return (count * 1000) / (lastAt - Math.min(readyAt, firstAt));
}

const single: Row = {
  name: 'webhooks',
  unit: '/s',
  share: 0.05,
  async setUp(bench, size) {
    const product = await bench.product('ios', size);
    await subscribe(product);
    return {
      product,
      ours: () => webhookRate(product, size),
      peers: [
        {
          name: 'textbook',
          measure: await loopPeer(product, 'textbook-webhooks', shareOf(size, 0.5)),
          floor: 2.3,
          goal: 3,
        },
        { name: 'bare got', measure: await loopPeer(product, 'got-loop', size) },
      ],
    };
  },
};

const batched: Row = {
  name: 'webhooks-batched',
  unit: '/s',
  share: 0.2,
  async setUp(bench, size) {
    const product = await bench.product('ios', size);
    await subscribe(product, { format: 'standard', batchSize: 100 });
    const textbook = await loopPeer(product, 'textbook-webhooks', shareOf(size, 0.125));
    return {
      product,
      ours: () => webhookRate(product, size),
      peers: [{ name: 'textbook, one a request', measure: textbook, floor: 20, goal: 30 }],
    };
  },
};

export const webhookRows = [single, batched];
