import { randomUUIDv7 } from 'node:crypto';
import type { Product } from '../bench.ts';
import { perSecond, reach } from '../clock.ts';
import { jsonBodies, type HttpClient } from '../http.ts';
import { textbookProof } from '../peers/textbook-proof.ts';
import { content, deviceOf, playerIdOf, userOf } from '../workload.ts';
import { sendCampaign } from './campaigns.ts';
import { shareOf, type Row } from './row.ts';

export const receiptOf = ({ app }: Product, notificationId: string, playerId: string, proof: string) => ({
  app_id: app.id,
  notification_id: notificationId,
  player_id: playerId,
  rcpt: proof,
  evento: 'recebido',
});

/** Sends a campaign, and gives the receipts that its devices would send. */
export async function earnReceipts(product: Product, count: number, fields?: object): Promise<string[]> {
  await product.sink.begin({ keepProofs: true });
  const id = await sendCampaign(product, count, fields);
  const { proofs } = await product.sink.verify(count);
  return proofs.map(([device, proof]) => JSON.stringify(receiptOf(product, id, playerIdOf(device), proof)));
}

/** Times a flood, which must add one of `rows` for each request. */
async function writeRate(
  { stack }: Product,
  rows: string,
  client: HttpClient,
  path: string,
  bodies: string[],
) {
  const before = await stack.count(rows);
  const rate = await perSecond(bodies.length, () => client.flood(path, bodies));
  const added = (await stack.count(rows)) - before;
  if (added !== bodies.length) throw new Error(`${bodies.length} requests added ${added} to ${rows}`);
  return rate;
}

const receipts: Row = {
  name: 'receipts',
  unit: '/s',
  share: 0.2,
  async setUp(bench, size) {
    const product = await bench.product('ios', size);
    const textbook = await product.stack.peer('textbook-api');

    function textbookReceipts(count: number) {
      const id = randomUUIDv7();
      return jsonBodies(count, (index) =>
        receiptOf(product, id, playerIdOf(index), textbookProof(id, playerIdOf(index))),
      );
    }
    async function ours() {
      const bodies = await earnReceipts(product, size);
      const rows = "events WHERE type = 'delivery.received'";
      return product.stack.profiled(() => writeRate(product, rows, product.keyless, '/receipts', bodies));
    }
    const theirs = () =>
      writeRate(product, 'textbook.events', textbook, '/receipts', textbookReceipts(shareOf(size, 0.25)));
    const anyBodies = textbookReceipts(size);
    return {
      product,
      ours,
      peers: [
        { name: 'textbook', measure: theirs, floor: 3.5, goal: 6 },
        {
          name: 'empty Express route',
          measure: () => perSecond(size, () => textbook.flood('/empty', anyBodies)),
        },
      ],
    };
  },
};

const registrations: Row = {
  name: 'registrations',
  unit: '/s',
  share: 0.1,
  async setUp(bench, size) {
    const product = await bench.product('ios', 0);
    const textbook = await product.stack.peer('textbook-api');
    let registered = 0;
    const register = (table: string, client: HttpClient) => {
      const bodies = jsonBodies(size, () => ({ app_id: product.app.id, ...deviceOf(registered++) }));
      return writeRate(product, table, client, '/players', bodies);
    };
    return {
      product,
      ours: () => product.stack.profiled(() => register('devices', product.keyless)),
      peers: [{ name: 'textbook', measure: () => register('textbook.devices', textbook), floor: 2, goal: 4 }],
    };
  },
};

/** A first launch that logs in: each request makes a user too, and gives them the tags. */
const logins: Row = {
  name: 'logins',
  unit: '/s',
  share: 0.1,
  async setUp(bench, size) {
    const product = await bench.product('ios', 0);
    let registered = 0;
    const register = (table: string, bodyOf: (index: number) => object) =>
      writeRate(
        product,
        table,
        product.api,
        '/players',
        jsonBodies(size, () => bodyOf(registered++)),
      );
    function withUser(index: number) {
      const { tags, ...device } = deviceOf(index);
      return { ...device, external_user_id: userOf(index), user_tags: tags };
    }
    return {
      product,
      ours: () => product.stack.profiled(() => register('users', withUser)),
      peers: [{ name: 'with no user', measure: () => register('devices', deviceOf) }],
    };
  },
};

export const sendToUser = ({ app }: Product, index: number) => ({
  app_id: app.id,
  include_external_user_ids: [userOf(index)],
  ...content,
});

/** Times sends, a request each, until `table` has all of them as complete. */
async function sendRate({ stack, sink }: Product, table: string, client: HttpClient, bodies: string[]) {
  const completed = () => stack.count(`${table} WHERE completed_at IS NOT NULL`);
  const before = await completed();
  await sink.begin();
  const rate = await perSecond(bodies.length, async () => {
    await client.flood('/notifications', bodies);
    await sink.arrived(bodies.length);
    await reach('Completed sends', before + bodies.length, completed);
  });
  await sink.verify(bodies.length);
  return rate;
}

const singleSends: Row = {
  name: 'single-sends',
  unit: '/s',
  share: 0.05,
  async setUp(bench, size) {
    const product = await bench.product('ios', size);
    const { stack, api } = product;
    const textbook = await stack.peer('textbook-api');
    await stack.peer('textbook-dispatcher');
    const sends = (count: number) => jsonBodies(count, (index) => sendToUser(product, index));
    const theirs = () => sendRate(product, 'textbook.notifications', textbook, sends(shareOf(size, 0.4)));
    return {
      product,
      ours: () => stack.profiled(() => sendRate(product, 'notifications', api, sends(size))),
      peers: [{ name: 'textbook', measure: theirs, floor: 3.3, goal: 5 }],
    };
  },
};

const LANGUAGES = 'en de fr es it pt pt-BR nl sv da fi pl cs tr ru ar hi ja ko zh-Hans'.split(' ');
const translated = (text: string) => Object.fromEntries(LANGUAGES.map((tag) => [tag, `${text} (${tag})`]));

const templateSends = (name: string, text: string): Row => ({
  name,
  unit: '/s',
  share: 0.05,
  async setUp(bench, size) {
    const product = await bench.product('ios', size);
    const { stack, api } = product;
    const template = await api.post<{ id: string }>('/templates', {
      name: 'Order',
      headings: translated(content.headings.en),
      contents: translated(text),
    });
    const send = (bodyOf: (index: number) => object) =>
      sendRate(product, 'notifications', api, jsonBodies(size, bodyOf));
    const fromTemplate = (index: number) => ({
      include_external_user_ids: [userOf(index)],
      template_id: template.id,
      custom_data: { order: index },
    });
    return {
      product,
      ours: () => stack.profiled(() => send(fromTemplate)),
      peers: [{ name: 'with no template', measure: () => send((index) => sendToUser(product, index)) }],
    };
  },
});

export const requestRows = [
  receipts,
  registrations,
  logins,
  singleSends,
  templateSends('template-sends', content.contents.en),
  templateSends('liquid-sends', `Order {{ message.custom_data.order }}: ${content.contents.en}`),
];
