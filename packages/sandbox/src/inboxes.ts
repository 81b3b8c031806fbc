import type { IncomingHttpHeaders } from 'node:http2';
import { LRUCache } from 'lru-cache';
import {
  headerOf,
  isObject,
  isSuccess,
  json,
  parseJson,
  textOf,
  type Answer,
  type Request,
} from './exchange.ts';
import { History, Ledger } from './records.ts';
import { replyUnder, waitUnder, type Fault, type Rules } from './rules.ts';
import { formats, type FormatName } from './signatures.ts';

const MAX_TYPES = 1000;

export interface InboxRequest {
  inbox: string;
  /** Unix ms of its arrival. */
  at: number;
  headers: IncomingHttpHeaders;
  body: string;
  format?: FormatName;
  verified: boolean;
  /** Its events were counted. */
  accepted: boolean;
  /** Absent after a fault. */
  status?: number;
}

const noRequests = () => ({
  requests: 0,
  verified: 0,
  unverified: 0,
  /** Events in accepted requests; a batch holds several. */
  events: 0,
  distinct: 0,
  repeated: 0,
  /** Distinct events by type. */
  byType: Object.create(null) as Record<string, number>,
});

export type InboxCounts = ReturnType<typeof noRequests>;

const refusal = (status: number, reason: string) => json(status, { reason });

/** Webhook receivers at `/inbox/<name>`. One that has no secret yet accepts everything, as unverified. */
export class Inboxes {
  history = new History<InboxRequest>();
  ledger = new Ledger(noRequests);
  secrets = new LRUCache<string, string[]>({ max: 10_000 });
  #rules: Rules;

  constructor(rules: Rules) {
    this.#rules = rules;
  }

  async receive(inbox: string, request: Request): Promise<Answer | Fault> {
    if (request.method !== 'POST') return refusal(405, 'An inbox takes POST.');
    const { headers, body } = request;
    const secrets = this.secrets.get(inbox) ?? [];
    const format = formats.find(({ idHeader }) => headers[idHeader]);
    const verified = secrets.some((secret) => format?.verifies(request, secret));
    const usual = verified || secrets.length === 0 ? json(200, { ok: true }) : refusal(401, 'Bad signature.');

    const rule = this.#rules.take({ inbox });
    const reply = replyUnder(rule, usual, refusal);
    const answer = typeof reply === 'string' ? undefined : reply;
    const accepted = isSuccess(usual) && (rule?.delivered ?? (answer !== undefined && isSuccess(answer)));
    const outcome = { format: format?.name, verified, accepted, status: answer?.status };
    this.history.add({ inbox, at: Date.now(), headers, body: body.toString(), ...outcome }, body.length);

    const counts = this.ledger.open(inbox);
    counts.requests++;
    counts[verified ? 'verified' : 'unverified']++;
    if (accepted && format) this.#countEvents(inbox, parseJson(body), headerOf(request, format.idHeader)!);
    await waitUnder(rule);
    return reply;
  }

  #countEvents(inbox: string, body: unknown, deliveryId: string): void {
    const counts = this.ledger.open(inbox);
    for (const event of [body].flat().filter(isObject)) {
      const isNew = this.ledger.admit(inbox, textOf(event.id) ?? deliveryId);
      const type = textOf(event.type ?? event.evento) ?? '';
      counts.events++;
      counts[isNew ? 'distinct' : 'repeated']++;
      if (isNew && (type in counts.byType || Object.keys(counts.byType).length < MAX_TYPES))
        counts.byType[type] = (counts.byType[type] ?? 0) + 1;
    }
  }
}
