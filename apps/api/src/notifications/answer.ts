import type { SendAnswer } from '@pushmesh/contracts';
import type { PreparedSend, Reach } from '@pushmesh/sending';

/** The ids that lead to no subscribed device, under the name that their field has in an answer. */
export function missesOf({ notification, reach: { named } }: PreparedSend): SendAnswer['errors'] {
  if (!named || named.misses.length === 0) return undefined;
  return notification.audience.kind === 'devices'
    ? { invalid_player_ids: named.misses }
    : { invalid_external_user_ids: named.misses };
}

export function explainNobody({ named }: Reach): { code: string; hint: string } {
  if (!named)
    return { code: 'empty_audience', hint: 'No subscribed device matches these segments or filters.' };
  if (named.groups.length === 0) {
    return {
      code: 'unknown_recipients',
      hint: 'No device of this app, on the chosen platforms, has any of these ids.',
    };
  }
  const count = (reason: string) => named.skipped.get(reason) ?? 0;
  const unsubscribed = `${count('opted_out')} opted out and ${count('dead_token')} have a dead token`;
  if (count('excluded_segment') + count('only_if') === 0) {
    return { code: 'recipients_unsubscribed', hint: `Of the devices found, ${unsubscribed}.` };
  }
  const narrowed = `${count('excluded_segment')} are in an excluded segment, ${count('only_if')} do not match only_if`;
  return { code: 'recipients_excluded', hint: `Of the devices found, ${narrowed}, ${unsubscribed}.` };
}
