import type { Content } from '@pushmesh/contracts';
import { useState, type ChangeEvent } from 'react';
import { Input, TextArea, useDraft } from '../ui/Fields.tsx';
import { withoutLanguage } from './Languages.tsx';
import { TextFields } from './TextFields.tsx';

const editable = [
  'contents',
  'headings',
  'url',
  'big_picture',
  'chrome_web_image',
  'ios_attachments',
  'data',
];

/** A push's content while it is written, and the language in view. */
export function useContent(initial: Content = {}) {
  const [first] = Object.keys(initial.contents ?? {});
  const [content, change] = useDraft<Content>(first ? initial : { ...initial, contents: { en: '' } });
  const [language, setLanguage] = useState(first ?? 'en');
  return { content, change, language, setLanguage };
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text.trim() || '{}');
    return value?.constructor === Object ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

export function ContentFields({ content, change, language, setLanguage }: ReturnType<typeof useContent>) {
  const { contents = {}, headings = {}, data = {} } = content;
  const carried = Object.keys(content).filter((field) => !editable.includes(field));

  const setPicture = (url: string) =>
    change({ big_picture: url, chrome_web_image: url, ios_attachments: url ? { picture: url } : {} });
  function setData({ target }: ChangeEvent<HTMLTextAreaElement>) {
    const parsed = parseObject(target.value);
    target.setCustomValidity(parsed ? '' : 'Write a JSON object, such as {"order": 42}.');
    if (parsed) change({ data: parsed });
  }
  const removeLanguage = (tag: string) =>
    change({
      contents: withoutLanguage(contents, tag),
      headings: withoutLanguage(headings, tag),
      ...(content.subtitle && { subtitle: withoutLanguage(content.subtitle, tag) }),
    });

  return (
    <>
      <TextFields
        {...{ change, language, setLanguage, removeLanguage }}
        texts={content}
        body={{
          label: 'Message',
          hint: 'Liquid fills in each device’s tags: {{ first_name | default: "there" }}',
          required: !content.content_available && !Object.values(contents).some(Boolean),
        }}
      />
      <div className="fields">
        <Input
          label="Link"
          placeholder="https://"
          value={content.url ?? ''}
          onChange={({ target }) => change({ url: target.value })}
        />
        <Input
          label="Picture"
          type="url"
          placeholder="https://"
          value={
            content.big_picture ??
            content.chrome_web_image ??
            Object.values(content.ios_attachments ?? {})[0] ??
            ''
          }
          onChange={({ target }) => setPicture(target.value)}
        />
      </div>
      <TextArea
        label="Data for the app (JSON)"
        className="mono"
        rows={2}
        defaultValue={Object.keys(data).length > 0 ? JSON.stringify(data) : ''}
        onChange={setData}
      />
      {carried.length > 0 && <small>Kept from the original: {carried.join(', ')}.</small>}
    </>
  );
}
