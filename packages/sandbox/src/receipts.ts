import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, retryAfterMs } from '@pushmesh/runtime';
import pLimit from 'p-limit';

const CONCURRENCY = 32;
const MAX_WAITING = 250_000;

export interface Receipt {
  app_id: string;
  notification_id: string;
  player_id: string;
  rcpt: string;
  evento: 'recebido' | 'clique';
}

/** `refused`: the api said no for good. `dropped`: too many were waiting. */
export type ReceiptResult = 'acknowledged' | 'refused' | 'dropped';

/** Sends receipts as a device does: again and again, until the api has taken or refused them. */
export function receiptSender(apiUrl: string): (receipt: Receipt) => Promise<ReceiptResult> {
  const limit = pLimit(CONCURRENCY);
  let waiting = 0;

  async function post(receipt: Receipt): Promise<Response> {
    const response = await fetch(`${apiUrl}/api/v1/receipts`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(receipt),
      redirect: 'manual',
      signal: AbortSignal.timeout(10_000),
    });
    await response.arrayBuffer();
    return response;
  }

  // It keeps its slot while it waits, so that an outage costs a few requests a second, not one per receipt.
  async function postUntilAnswered(receipt: Receipt): Promise<Response> {
    for (let attempt = 1; ; attempt++) {
      const response = await post(receipt).catch(() => undefined);
      if (response && response.status < 500) return response;
      await sleep(backoffMs(attempt, 100, 2000, Math.random()));
    }
  }

  return async (receipt) => {
    if (waiting >= MAX_WAITING) return 'dropped';
    waiting++;
    let response;
    while ((response = await limit(postUntilAnswered, receipt)).status === 429)
      await sleep(retryAfterMs(response.headers.get('retry-after') ?? undefined, Date.now()) ?? 60_000);
    waiting--;
    return response.ok ? 'acknowledged' : 'refused';
  };
}
