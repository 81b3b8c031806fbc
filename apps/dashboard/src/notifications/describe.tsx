import {
  pickLanguage,
  type FilterEntry,
  type Localized,
  type NotificationView,
  type RecentPush,
} from '@pushmesh/contracts';
import { Link } from 'wouter';
import { describeFilters } from '../audience/conditions.ts';
import { sentenceCase } from '../ui/format.ts';
import { Badge, type Tone } from '../ui/Values.tsx';

/** A text in the reader's own language, if it has that. */
export const readable = (texts: Localized | undefined) => pickLanguage(texts, navigator.language);

export const titleOf = ({ name, headings, contents }: NotificationView) =>
  name || readable(headings) || readable(contents) || 'Silent push';

/** Liquid is filled in for each device and the result is not kept, so its place is only marked. */
export const RecentPushLink = ({ notification_id, name, text }: RecentPush & { notification_id: string }) => (
  <Link href={`/notifications/${notification_id}`}>
    {name || text?.replace(/\{\{.*?\}\}|\{%.*?%\}/gs, '…') || 'Silent push'}
  </Link>
);

export function describeTarget({ target, included_segments = [], filters = [] }: NotificationView) {
  if (target === 'filters') return describeFilters(filters);
  if (target === 'segments') return included_segments.join(', ');
  return target === 'player_ids' ? 'Devices, by id' : 'Users, by id';
}

interface Narrowing {
  excluded_segments?: string[];
  only_if?: FilterEntry[];
}

export const narrowingFacts = ({ excluded_segments = [], only_if = [] }: Narrowing) => ({
  Except: excluded_segments.join(', '),
  'Only if': describeFilters(only_if),
});

/** The target and what narrows it, in one line. */
export function describeAudience(notification: NotificationView) {
  const narrowing = Object.entries(narrowingFacts(notification)).filter(([, text]) => text);
  return [
    describeTarget(notification),
    ...narrowing.map(([name, text]) => `${name.toLowerCase()} ${text}`),
  ].join(', ');
}

const tones: Record<NotificationView['status'], Tone> = {
  scheduled: 'warn',
  sending: 'info',
  completed: 'good',
  canceled: 'neutral',
};

export const StatusBadge = ({ status }: Pick<NotificationView, 'status'>) => (
  <Badge tone={tones[status]}>{status === 'canceled' ? 'Cancelled' : sentenceCase(status)}</Badge>
);
