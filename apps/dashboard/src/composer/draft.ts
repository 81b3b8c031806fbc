import { EXTERNAL_ID, type Content, type Lane, type sendNotification } from '@pushmesh/contracts';
import type { Input } from '../api/call.ts';
import { blankGroups, toFilters, type Groups } from '../audience/conditions.ts';
import { linesOf } from '../ui/format.ts';

export type SendBody = NonNullable<Input<typeof sendNotification>['body']>;

export interface AudienceDraft {
  kind: 'segments' | 'filters' | 'users' | 'devices';
  included: string[];
  excluded: string[];
  groups: Groups;
  /** One to a line. */
  ids: string;
  /** The label of the users' ids. */
  aliasLabel: string;
  onlyIf: Groups | null;
}

export interface DeliveryDraft {
  when: 'now' | 'later' | 'local';
  /** In the browser's time zone, as `<input type="datetime-local">` gives it. */
  startAt: string;
  timeOfDay: string;
  lane: Lane | '';
  perMinute: string;
  name: string;
}

/** It names nobody: reaching everyone takes a choice. */
export const blankAudience: AudienceDraft = {
  kind: 'segments',
  included: [],
  excluded: [],
  groups: blankGroups,
  ids: '',
  aliasLabel: EXTERNAL_ID,
  onlyIf: null,
};

export const blankDelivery: DeliveryDraft = {
  when: 'now',
  startAt: '',
  timeOfDay: '09:00',
  lane: '',
  perMinute: '',
  name: '',
};

function chosenOf({ kind, included, groups, ids, aliasLabel }: AudienceDraft): SendBody | undefined {
  if (kind === 'filters') {
    const filters = toFilters(groups);
    return filters && { filters };
  }
  if (kind === 'segments') return included.length > 0 ? { included_segments: included } : undefined;
  const list = linesOf(ids);
  if (list.length === 0) return undefined;
  if (kind === 'devices') return { include_player_ids: list };
  if (aliasLabel === EXTERNAL_ID) return { include_external_user_ids: list };
  return aliasLabel ? { include_aliases: { [aliasLabel]: list } } : undefined;
}

/** Undefined while the audience is incomplete. */
export function targetOf(audience: AudienceDraft): SendBody | undefined {
  const chosen = chosenOf(audience);
  const onlyIf = audience.onlyIf && toFilters(audience.onlyIf);
  if (!chosen || onlyIf === undefined) return undefined;
  return { ...chosen, excluded_segments: audience.excluded, ...(onlyIf && { only_if: onlyIf }) };
}

export const timingOf = ({ when, startAt, timeOfDay, lane, perMinute, name }: DeliveryDraft): SendBody => ({
  name,
  priority: lane,
  ...(perMinute && { throttle_rate_per_minute: Number(perMinute) }),
  ...(when === 'later' && { send_after: new Date(startAt).toISOString() }),
  ...(when === 'local' && { delayed_option: 'timezone', delivery_time_of_day: timeOfDay }),
});

const isEmpty = (value: unknown) =>
  value === '' || (typeof value === 'object' && Object.values(value ?? {}).every((inner) => inner === ''));

/** The request, without the fields that were left blank. */
export const bodyOf = (content: Content, ...others: SendBody[]): SendBody =>
  Object.fromEntries(
    [...others, content]
      .flatMap((part) => Object.entries(part))
      .filter(([field, value]) =>
        field === 'data' ? Object.keys(value as object).length > 0 : !isEmpty(value),
      ),
  );
