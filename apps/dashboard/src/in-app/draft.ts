import type { createInAppMessage, InAppView, Localized } from '@pushmesh/contracts';
import type { Input } from '../api/call.ts';
import { blankGroups, toGroups } from '../audience/conditions.ts';
import { blankAudience, targetOf, type AudienceDraft } from '../composer/draft.ts';
import type { Filled } from '../ui/Form.tsx';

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

/** The whole message. What is not set is null, so that saving also clears it. */
export function bodyOf(
  draft: InAppDraft,
  audience: AudienceDraft,
  { text }: Filled,
): Input<typeof createInAppMessage>['body'] {
  const target = targetOf(audience);
  if (!target) throw new Error('Choose an audience first');
  const time = (name: string) => (text(name) ? new Date(text(name)).toISOString() : null);
  return {
    ...draft,
    name: text('name'),
    image_url: draft.image_url || null,
    buttons: draft.buttons.map((button) => ({ ...button, url: button.url || null })),
    included_segments: target.included_segments ?? null,
    excluded_segments: target.excluded_segments ?? null,
    filters: target.filters ?? null,
    starts_at: time('starts'),
    ends_at: time('ends'),
    triggers: text('triggers')
      .split('\n')
      .flatMap((line) => line.trim() || []),
    max_displays: text('displays') || null,
    min_interval_seconds: Math.round(Number(text('hours')) * 3600),
  };
}
