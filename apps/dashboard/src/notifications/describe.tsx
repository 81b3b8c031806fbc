import { pickLanguage, type Localized, type NotificationView } from '@pushmesh/contracts';
import { describeFilters } from '../audience/conditions.ts';
import { sentenceCase } from '../ui/format.ts';
import { Badge, type Tone } from '../ui/Values.tsx';

/** A text in the reader's own language, if it has that. */
export const readable = (texts: Localized | undefined) => pickLanguage(texts, navigator.language);

export const titleOf = ({ name, headings, contents }: NotificationView) =>
  name || readable(headings) || readable(contents) || 'Silent push';

export function describeTarget({
  target,
  included_segments = [],
  excluded_segments = [],
  filters = [],
}: NotificationView) {
  if (target === 'filters') return describeFilters(filters);
  if (target !== 'segments') return target === 'player_ids' ? 'Devices, by id' : 'Users, by id';
  return describeSegments(included_segments, excluded_segments);
}

export const describeSegments = (included: string[], excluded: string[]) =>
  included.join(', ') + (excluded.length > 0 ? `, except ${excluded.join(', ')}` : '');

const tones: Record<NotificationView['status'], Tone> = {
  scheduled: 'warn',
  sending: 'info',
  completed: 'good',
  canceled: 'neutral',
};

export const StatusBadge = ({ status }: Pick<NotificationView, 'status'>) => (
  <Badge tone={tones[status]}>{status === 'canceled' ? 'Cancelled' : sentenceCase(status)}</Badge>
);
