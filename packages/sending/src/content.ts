import {
  ACTIVITY_PROVIDER,
  contentOf,
  inKilobytes,
  isBlankText,
  MAX_CONTENT_BYTES,
  MAX_TTL_SECONDS,
  type Audience,
  type Content,
  type SendFields,
  type StoredContent,
} from '@pushmesh/contracts';
import { contentProblem, hasAlert, providersReaching } from '@pushmesh/providers';
import { jsonBytes } from '@pushmesh/runtime';
import type { App } from '@pushmesh/store/apps';
import { groupCommitPerApp, type Queryable } from '@pushmesh/store/db';
import { findTemplateContents, type TemplateRef } from '@pushmesh/store/notifications';
import { invalidField } from './refusal.ts';

/** Returns what gives a send's own fields, over its template's. Sends that arrive together share one read. */
export function createContentReader(db: Queryable) {
  const findTogether = groupCommitPerApp((wanted: TemplateRef[]) => findTemplateContents(db, wanted));
  return async (app: App, body: SendFields): Promise<Content> => {
    const id = body.template_id;
    if (!id) return contentOf(body);
    const template = await findTogether(app.id, { appId: app.id, id });
    if (!template) throw invalidField('template_id', `template_id: there is no template ${id}`);
    return { ...template, ...contentOf(body) };
  };
}

/** Gives the content's size as JSON, unless it is too large. */
function checkSize(content: Content): number {
  const bytes = jsonBytes(content);
  if (bytes <= MAX_CONTENT_BYTES) return bytes;
  const sizes = Object.entries(content).map(([field, value]) => ({ field, size: jsonBytes(value ?? null) }));
  const { field } = sizes.reduce((largest, next) => (next.size > largest.size ? next : largest));
  const message = `${field}: the content is ${inKilobytes(bytes)} in all, and may be ${inKilobytes(MAX_CONTENT_BYTES)}`;
  throw invalidField(field, message, "Use shorter texts or fewer languages. A template's fields count too.");
}

const setsBadge = ({ ios_badgeType: type = 'SetTo', ios_badgeCount: count }: Content) =>
  type === 'SetTo' && count !== undefined;

/** An older template may hold a text of only spaces. */
const hasText = (texts: Content['contents']) => Object.values(texts ?? {}).some((text) => !isBlankText(text));

/** Whether the push neither shows a text nor rings as a call. */
export const isSilent = (content: Content) =>
  !hasText(content.contents) &&
  !hasAlert({ apnsAlert: content.apns_alert }) &&
  !content.apns_push_type_override;

function doesSomething(content: StoredContent): boolean {
  if (!isSilent(content) || content.content_available || content.live_activity) return true;
  // A title shows only above a text, so with a badge alone it would be dropped.
  return setsBadge(content) && !hasText(content.headings) && !hasText(content.subtitle);
}

function warningsOf(app: App, content: Content): string[] {
  const warnings = [];
  if (content.ios_badgeType === 'Increase' && !app.onesignalPayload) {
    warnings.push(
      `ios_badgeType "Increase" works only if the app's service extension adds pm_badge_inc to its badge`,
    );
  }
  if (content.mutable_content === false) {
    warnings.push('mutable_content is always on, since receipts and images need it');
  }
  return warnings;
}

/** Refuses now what a provider would refuse for every device. */
export async function checkContent(
  app: App,
  content: StoredContent,
  deviceTypes?: Audience['deviceTypes'],
): Promise<{ bytes: number; warnings: string[] }> {
  const bytes = checkSize(content);
  if (!doesSomething(content)) {
    const hint =
      'Give contents such as {"en": "Hello"}, a template_id, a badge, or content_available for a silent push.';
    throw invalidField('contents', 'contents: is required, with text in at least one language', hint);
  }
  if (content.ios_badgeType !== 'Increase' && (content.ios_badgeCount ?? 0) < 0) {
    throw invalidField('ios_badgeCount', 'ios_badgeCount: cannot be negative');
  }

  // The longest envelope there can be: only the lengths matter here.
  const envelope = {
    notificationId: app.id,
    oneSignalPayload: app.onesignalPayload,
    ttlSeconds: MAX_TTL_SECONDS,
  };
  const reached = content.live_activity ? [ACTIVITY_PROVIDER] : providersReaching(deviceTypes);
  const found = await contentProblem(app.id, content, { ...envelope, priority: 'normal' }, reached);
  if (found) throw invalidField(found.field, found.problem);
  return { bytes, warnings: warningsOf(app, content) };
}
