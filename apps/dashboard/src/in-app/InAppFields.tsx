import { Plus, X } from 'lucide-react';
import { shownText, withoutLanguage } from '../composer/Languages.tsx';
import { Picture } from '../composer/Preview.tsx';
import { TextFields } from '../composer/TextFields.tsx';
import { Input } from '../ui/Fields.tsx';
import type { InAppDraft } from './draft.ts';

const MAX_BUTTONS = 3;

interface Props {
  draft: InAppDraft;
  language: string;
  change: (fields: Partial<InAppDraft>) => void;
}

function ButtonFields({ draft: { buttons }, language, change }: Props) {
  // A new id each time: clicks are counted by it, and must not pass to another button.
  const add = () => change({ buttons: [...buttons, { id: Date.now().toString(36), text: {} }] });
  return (
    <>
      {buttons.map((button, index) => {
        const set = (fields: Partial<typeof button>) =>
          change({ buttons: buttons.with(index, { ...button, ...fields }) });
        return (
          <div className="inline" key={button.id}>
            <Input
              label={`Button ${index + 1}`}
              required={!shownText(button.text, language)}
              value={button.text[language] ?? ''}
              onChange={({ target }) => set({ text: { ...button.text, [language]: target.value } })}
            />
            <Input
              label="It opens"
              placeholder="Nothing"
              value={button.url ?? ''}
              onChange={({ target }) => set({ url: target.value })}
            />
            <button
              type="button"
              className="button quiet icon"
              aria-label={`Remove button ${index + 1}`}
              onClick={() => change({ buttons: buttons.toSpliced(index, 1) })}
            >
              <X />
            </button>
          </div>
        );
      })}
      {buttons.length < MAX_BUTTONS && (
        <div>
          <button type="button" className="button" onClick={add}>
            <Plus /> Add a button
          </button>
        </div>
      )}
    </>
  );
}

export function InAppFields({
  draft,
  language,
  change,
  setLanguage,
}: Props & { setLanguage: (tag: string) => void }) {
  const { contents, headings, buttons } = draft;
  const removeLanguage = (tag: string) =>
    change({
      contents: withoutLanguage(contents, tag),
      headings: withoutLanguage(headings, tag),
      buttons: buttons.map((button) => ({ ...button, text: withoutLanguage(button.text, tag) })),
    });
  return (
    <>
      <TextFields
        {...{ change, language, setLanguage, removeLanguage }}
        texts={draft}
        body={{ label: 'Text', required: !shownText(contents, language) }}
      />
      <Input
        label="Picture"
        type="url"
        placeholder="https://"
        value={draft.image_url}
        onChange={({ target }) => change({ image_url: target.value })}
      />
      <ButtonFields draft={draft} language={language} change={change} />
    </>
  );
}

export const InAppSketch = ({ draft, language }: Omit<Props, 'change'>) => (
  <div className="screen">
    <div className={`in-app ${draft.layout}`}>
      {draft.image_url && <Picture />}
      <strong dir="auto">{shownText(draft.headings, language)}</strong>
      <p dir="auto" className="muted">
        {shownText(draft.contents, language) ?? 'No text'}
      </p>
      <div className="row">
        {draft.buttons.map(({ id, text }, index) => (
          <span key={id} className={index === 0 ? 'button primary' : 'button'}>
            {shownText(text, language)}
          </span>
        ))}
      </div>
    </div>
  </div>
);
