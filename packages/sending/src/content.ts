import {
  contentOf,
  MAX_TTL_SECONDS,
  type Audience,
  type Content,
  type SendFields,
} from '@pushmesh/contracts';
import { contentProblem, providersReaching } from '@pushmesh/providers';
import type { App } from '@pushmesh/store/apps';
import type { Queryable } from '@pushmesh/store/db';
import { findTemplate } from '@pushmesh/store/notifications';
import { invalidField } from './refusal.ts';

/** The send's own fields, over its template's. */
export async function readContent(db: Queryable, app: App, body: SendFields): Promise<Content> {
  if (!body.template_id) return contentOf(body);
  const template = await findTemplate(db, app.id, body.template_id);
  if (!template) throw invalidField('template_id', `template_id: there is no template ${body.template_id}`);
  return { ...template.content, ...contentOf(body) };
}

/** Refuses now what a provider would refuse for every device. Returns warnings. */
export function checkContent(app: App, content: Content, deviceTypes?: Audience['deviceTypes']): string[] {
  if (Object.keys(content.contents ?? {}).length === 0 && !content.content_available) {
    const hint =
      'Give contents such as {"en": "Hello"}, a template_id, or content_available for a silent push.';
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
  const found = contentProblem(content, { ...envelope, priority: 'normal' }, providersReaching(deviceTypes));
  if (found) throw invalidField(found.field, found.problem);

  return content.ios_badgeType === 'Increase'
    ? ['ios_badgeType "Increase" was ignored: only the device knows its badge. Use "SetTo".']
    : [];
}
