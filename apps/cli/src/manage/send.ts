import { randomUUID } from 'node:crypto';
import type { SendAnswer } from '@pushmesh/contracts';
import { appApi } from './connect.ts';
import { print, type Output } from './print.ts';

interface SendOptions extends Output {
  title?: string;
  url?: string;
  data?: unknown;
  user?: string[];
  player?: string[];
  segment?: string[];
  priority?: string;
  at?: string;
  dryRun?: boolean;
  idempotencyKey?: string;
}

export async function send(text: string, options: SendOptions): Promise<void> {
  const json = {
    contents: { en: text },
    headings: options.title && { en: options.title },
    url: options.url,
    data: options.data,
    include_external_user_ids: options.user,
    include_player_ids: options.player,
    included_segments: options.segment,
    priority: options.priority,
    send_after: options.at,
    dry_run: options.dryRun,
    // With a key, the call can be retried without sending twice.
    idempotency_key: options.idempotencyKey ?? randomUUID(),
  };
  const answer = await appApi()
    .post('notifications', { json, retry: { methods: ['POST'] } })
    .json<SendAnswer>();

  const { id, recipients, dry_run, explain, errors = {} } = answer;
  const unknown = Array.isArray(errors) ? [] : Object.values(errors).flat();
  print(options, answer, [
    dry_run ? ['Dry run', 'nothing was sent'] : explain ? ['Not sent', explain.hint] : ['Notification', id],
    ['Recipients', recipients],
    ...unknown.map((each) => ['Not subscribed', each]),
  ]);
  if (explain) process.exitCode = 1;
}
