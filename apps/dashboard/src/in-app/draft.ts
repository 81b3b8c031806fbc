import type { createInAppMessage, InAppView, Localized } from '@pushmesh/contracts';
import type { Input } from '../api/call.ts';
import { blankGroups, toGroups } from '../audience/conditions.ts';
import { blankAudience, targetOf, type AudienceDraft } from '../composer/draft.ts';
import type { Filled } from '../ui/Form.tsx';
import { isoTime, linesOf, localDateTime } from '../ui/format.ts';

export type InAppDraft = Pick<InAppView, 'layout' | 'contents' | 'buttons'> & {
  headings: Localized;
  image_url: string;
};

export const draftOf = (message?: InAppView): InAppDraft => ({
  layout: message?.layout ?? 'banner',
  headings: message?.headings ?? {},
  contents: message?.contents ?? { en: '' },
  image_url: message?.image_url ?? '',
  buttons: message?.buttons ?? [],
});

export const audienceOf = (message?: InAppView): AudienceDraft => ({
  ...blankAudience,
  kind: message?.filters ? 'filters' : 'segments',
  included: message?.included_segments ?? [],
  excluded: message?.excluded_segments ?? [],
  groups: message?.filters ? toGroups(message.filters) : blankGroups,
});

export const timeField = (time?: string | null) => (time ? localDateTime(new Date(time)) : '');

function audienceFields(audience: AudienceDraft) {
  const target = targetOf(audience);
  if (!target) throw new Error('Choose an audience first');
  const { included_segments = null, excluded_segments = null, filters = null } = target;
  return { included_segments, excluded_segments, filters };
}

/**
 * What is not set is null, so that saving also clears it. An audience or a time that was not touched is left
 * out, since the form cannot show all that the API can hold, such as seconds.
 */
export function bodyOf(
  draft: InAppDraft,
  audience: AudienceDraft,
  { text }: Filled,
  before?: InAppView,
): Input<typeof createInAppMessage>['body'] {
  const time = (name: 'starts_at' | 'ends_at') =>
    text(name) !== timeField(before?.[name]) && { [name]: isoTime(text(name)) };
  const sameAudience = before && JSON.stringify(audience) === JSON.stringify(audienceOf(before));
  return {
    ...draft,
    ...(!sameAudience && audienceFields(audience)),
    ...time('starts_at'),
    ...time('ends_at'),
    name: text('name'),
    image_url: draft.image_url || null,
    buttons: draft.buttons.map((button) => ({ ...button, url: button.url || null })),
    triggers: linesOf(text('triggers')),
    max_displays: text('displays') || null,
    min_interval_seconds: Math.round(Number(text('hours')) * 3600),
  };
}
