import { normalizeLanguage, pickLanguage, type Localized } from '@pushmesh/contracts';
import { Plus, Trash2 } from 'lucide-react';
import { Ask } from '../ui/Dialog.tsx';
import { Choice, Input } from '../ui/Fields.tsx';
import type { Filled } from '../ui/Form.tsx';

const names = new Intl.DisplayNames('en', { type: 'language', languageDisplay: 'standard' });

function nameOf(tag: string): string {
  try {
    return names.of(normalizeLanguage(tag)) ?? tag;
  } catch {
    // The API takes tags that Intl does not.
    return tag;
  }
}

export const languageOptions = (tags: string[]) => Object.fromEntries(tags.map((tag) => [tag, nameOf(tag)]));

export const withoutLanguage = (texts: Localized = {}, tag: string) =>
  Object.fromEntries(Object.entries(texts).filter(([other]) => other !== tag));

/** What a device of this language would show: a text that is left blank falls back to another language. */
export const shownText = (texts: Localized = {}, language: string) =>
  pickLanguage(Object.fromEntries(Object.entries(texts).filter(([, text]) => text)), language);

interface LanguagesProps {
  tags: string[];
  current: string;
  onPick: (tag: string) => void;
  onAdd: (tag: string) => void;
  onRemove: (tag: string) => void;
}

export function Languages({ tags, current, onPick, onAdd, onRemove }: LanguagesProps) {
  async function add({ text }: Filled) {
    const known = tags.find((tag) => normalizeLanguage(tag) === normalizeLanguage(text('tag')));
    if (!known) onAdd(text('tag'));
    onPick(known ?? text('tag'));
  }
  function remove() {
    onRemove(current);
    onPick(tags.find((tag) => tag !== current) as string);
  }
  const addLabel = (
    <>
      <Plus /> Add language
    </>
  );
  return (
    <div className="row">
      <Choice label="Language" options={languageOptions(tags)} value={current} onChange={onPick} />
      <Ask button={addLabel} className="quiet" title="Add a language" submit="Add" action={add}>
        <Input
          label="Language tag"
          name="tag"
          pattern="[A-Za-z]{2,8}([\-_][A-Za-z0-9]{1,8}){0,3}"
          hint="Such as es or pt-BR. A device gets its own language, else English, else the first."
          required
        />
      </Ask>
      {tags.length > 1 && (
        <button
          type="button"
          className="button quiet icon"
          aria-label={`Remove ${nameOf(current)}`}
          onClick={remove}
        >
          <Trash2 />
        </button>
      )}
    </div>
  );
}
