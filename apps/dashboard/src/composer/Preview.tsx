import { type Content, type Localized } from '@pushmesh/contracts';
import { Image } from 'lucide-react';
import { useState } from 'react';
import { useApp } from '../api/hooks.ts';
import { Choice } from '../ui/Fields.tsx';
import { Card } from '../ui/Page.tsx';
import { languageOptions, shownText } from './Languages.tsx';

const platforms = { ios: 'iOS', android: 'Android', web: 'Web' };

/** The page loads nothing from other sites, so a picture is only marked. */
export const Picture = () => (
  <div className="picture">
    <Image role="img" aria-label="Picture" />
  </div>
);

/** A sketch of the push on each platform. Without `language`, the reader picks one. */
export function Preview({ content, language }: { content: Content; language?: string }) {
  const { name } = useApp();
  const [platform, setPlatform] = useState<keyof typeof platforms>('ios');
  const tags = Object.keys(content.contents ?? {});
  const [picked, pick] = useState(tags[0] ?? 'en');

  const text = (texts?: Localized) => shownText(texts, language ?? picked);
  const [title, body] = [text(content.headings), text(content.contents)];
  const { picture, buttons } = {
    ios: { picture: Object.values(content.ios_attachments ?? {})[0], buttons: content.buttons },
    android: { picture: content.big_picture, buttons: content.buttons },
    web: { picture: content.chrome_web_image, buttons: content.web_buttons },
  }[platform];

  return (
    <Card
      title="Preview"
      actions={<Choice label="Platform" options={platforms} value={platform} onChange={setPlatform} />}
    >
      <div className="screen">
        <div className={`push ${platform}`}>
          <span className="app-icon" aria-hidden>
            {Array.from(name)[0]}
          </span>
          <div>
            <small>{{ ios: 'now', android: `${name} · now`, web: 'Browser · now' }[platform]}</small>
            <strong dir="auto">{title ?? (platform !== 'android' && name)}</strong>
            {platform === 'ios' && <strong dir="auto">{text(content.subtitle)}</strong>}
            <p dir="auto" className={body ? undefined : 'muted'}>
              {body ?? 'No message text'}
            </p>
          </div>
          {picture && <Picture />}
          {buttons && (
            <div className="push-buttons">
              {buttons.map((button) => (
                <span key={button.id}>{button.text}</span>
              ))}
            </div>
          )}
        </div>
      </div>
      {!language && tags.length > 1 && (
        <Choice label="Language" options={languageOptions(tags)} value={picked} onChange={pick} />
      )}
    </Card>
  );
}
