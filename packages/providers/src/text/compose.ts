import { pickLanguage, type Content } from '@pushmesh/contracts';
import type { Button, Message } from '../provider.ts';
import { compileLiquid, hasLiquid, type Render } from './liquid.ts';

/** What a message has that does not come from its content. */
export type Envelope = Pick<Message, 'notificationId' | 'oneSignalPayload' | 'priority' | 'ttlSeconds'>;

export interface Reader {
  id: string;
  language: string | null;
  externalUserId: string | null;
  userId?: string | null;
  tags: Record<string, string> | null;
}

const textFields = ['contents', 'headings', 'subtitle'] as const;
const linkFields = ['url', 'app_url', 'web_url', 'big_picture', 'chrome_web_image'] as const;

/** Every text of the content in which Liquid may stand, with the name of its field. */
export function textsOf(content: Content): { field: string; text: string }[] {
  return [
    ...textFields.flatMap((field) =>
      Object.entries(content[field] ?? {}).map(([language, text]) => ({
        field: `${field}.${language}`,
        text,
      })),
    ),
    ...linkFields.flatMap((field) => (content[field] ? [{ field, text: content[field] }] : [])),
  ];
}

export const isPersonal = (content: Content) => textsOf(content).some(({ text }) => hasLiquid(text));

const toButtons = (buttons: Content['buttons']) =>
  buttons?.map(({ id, text, icon, url }): Button => ({
    id,
    text,
    icon: icon || undefined,
    url: url || undefined,
  }));

/** The message in one language. `fill` gives each text its final form. */
export function composeMessage(
  content: Content,
  envelope: Envelope,
  language: string | null,
  fill: (text: string) => string = (text) => text,
): Message {
  const filled = (text: string | undefined) => (text ? fill(text) : undefined);
  return {
    ...envelope,
    body: filled(pickLanguage(content.contents, language)),
    title: filled(pickLanguage(content.headings, language)),
    subtitle: filled(pickLanguage(content.subtitle, language)),
    url: filled(content.app_url || content.url),
    webUrl: filled(content.web_url),
    bigPicture: filled(content.big_picture),
    webImage: filled(content.chrome_web_image),
    data: content.data,
    iosAttachments: content.ios_attachments,
    webIcon: content.chrome_web_icon || undefined,
    buttons: toButtons(content.buttons),
    webButtons: toButtons(content.web_buttons),
    iosSound: content.ios_sound || undefined,
    iosCategory: content.ios_category || undefined,
    threadId: content.thread_id || undefined,
    badge: (content.ios_badgeType ?? 'SetTo') === 'SetTo' ? content.ios_badgeCount : undefined,
    androidSound: content.android_sound || undefined,
    androidChannelId: content.existing_android_channel_id || content.android_channel_id || undefined,
    contentAvailable: content.content_available,
    collapseId: content.collapse_id || undefined,
  };
}

/** Returns the `fill` for a reader. Each text is parsed once, however many readers there are. */
export function personalize(content: Content): (reader: Reader) => (text: string) => string {
  const renders = new Map<string, Render>();
  // A device sets its own tags, so none may hide a variable of ours that the text uses. Otherwise the name is the tag's.
  const uses = (name: string) =>
    textsOf(content).some(({ text }) => text.includes(`${name}.`) || text.includes(`${name}[`));
  const [usesUser, usesSubscription, usesMessage] = ['user', 'subscription', 'message'].map(uses);
  return (reader) => {
    const { id, language, externalUserId: external_id, userId: onesignal_id, tags } = reader;
    const variables = {
      ...tags,
      ...(usesUser && { user: { external_id, onesignal_id, language, tags } }),
      ...(usesSubscription && { subscription: { id, external_id, language } }),
      ...(usesMessage && { message: { custom_data: content.custom_data } }),
    };
    return (text) => {
      if (!hasLiquid(text)) return text;
      let render = renders.get(text);
      if (!render) renders.set(text, (render = compileLiquid(text)));
      return render(variables);
    };
  };
}
