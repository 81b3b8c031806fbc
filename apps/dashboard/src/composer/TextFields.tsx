import type { Localized } from '@pushmesh/contracts';
import { Input, TextArea } from '../ui/Fields.tsx';
import { Languages } from './Languages.tsx';

interface Props {
  texts: { contents?: Localized; headings?: Localized };
  change: (texts: Props['texts']) => void;
  language: string;
  setLanguage: (tag: string) => void;
  /** Takes the language out of every text, also those that are edited elsewhere. */
  removeLanguage: (tag: string) => void;
  body: { label: string; hint?: string; required: boolean };
}

/** The title and the body of a push or an in-app message, one language at a time. */
export function TextFields({ texts, change, language, setLanguage, removeLanguage, body }: Props) {
  const { contents = {}, headings = {} } = texts;
  return (
    <>
      <Languages
        tags={Object.keys({ ...contents, ...headings })}
        current={language}
        onPick={setLanguage}
        onAdd={(tag) => change({ contents: { ...contents, [tag]: '' } })}
        onRemove={removeLanguage}
      />
      <Input
        label="Title"
        dir="auto"
        value={headings[language] ?? ''}
        onChange={({ target }) => change({ headings: { ...headings, [language]: target.value } })}
      />
      <TextArea
        {...body}
        dir="auto"
        value={contents[language] ?? ''}
        onChange={({ target }) => change({ contents: { ...contents, [language]: target.value } })}
      />
    </>
  );
}
