import { Pencil, X } from 'lucide-react';
import { useCan } from '../api/hooks.ts';
import { Ask } from '../ui/Dialog.tsx';
import { Input, TextArea } from '../ui/Fields.tsx';
import type { Filled } from '../ui/Form.tsx';
import { sentenceCase } from '../ui/format.ts';
import { Card } from '../ui/Page.tsx';

interface PairsProps {
  title: string;
  /** What they are for, shown while there are none. */
  purpose: string;
  noun: string;
  pairs: [name: string, value: string][];
  nameField: { label: string; maxLength: number };
  maxValueLength: number;
  /** What else changes when this pair does. */
  effectOf: (name: string) => string;
  set: (name: string, value: string) => Promise<unknown>;
  remove: (name: string) => Promise<unknown>;
}

function ValueField({ value = '', ...field }: { value?: string; hint?: string; maxLength: number }) {
  // An input would drop line breaks.
  const Control = /[\r\n]/.test(value) || value.length > 60 ? TextArea : Input;
  return <Control label="Value" name="value" defaultValue={value} required {...field} />;
}

/** A user's tags or aliases. They change one at a time, so nobody undoes what somebody else has just saved. */
export function Pairs({
  title,
  purpose,
  noun,
  pairs,
  nameField,
  maxValueLength,
  effectOf,
  set,
  remove,
}: PairsProps) {
  const canWrite = useCan('players:write');
  const saved = `${sentenceCase(noun)} saved`;

  async function add({ text }: Filled) {
    const name = text('name').trim();
    if (!name) throw new Error(`${nameField.label} cannot be blank`);
    if (pairs.some(([other]) => other === name))
      throw new Error(`They already have the ${noun} “${name}”. Go back and edit it.`);
    await set(name, text('value'));
  }
  const addButton = (
    <Ask button="Add" label={`Add ${noun}`} title={`New ${noun}`} submit="Add" done={saved} action={add}>
      <Input name="name" required {...nameField} />
      <ValueField maxLength={maxValueLength} />
    </Ask>
  );

  const buttonsOf = (name: string, value: string) => (
    <div className="row">
      <Ask
        button={<Pencil />}
        label={`Edit ${name}`}
        className="quiet icon"
        title={`Edit the ${noun} “${name}”`}
        submit="Save"
        done={saved}
        action={async ({ text }) => text('value') !== value && set(name, text('value'))}
      >
        <ValueField value={value} hint={effectOf(name)} maxLength={maxValueLength} />
      </Ask>
      <Ask
        button={<X />}
        label={`Remove ${name}`}
        className="quiet icon"
        title={`Remove the ${noun} “${name}”?`}
        submit="Remove"
        done={`${sentenceCase(noun)} removed`}
        danger
        action={() => remove(name)}
      >
        <p>{effectOf(name)}</p>
      </Ask>
    </div>
  );

  return (
    <Card title={title} actions={canWrite && addButton}>
      {pairs.length === 0 ? (
        <p className="muted">None. {purpose}</p>
      ) : (
        <ul className="lines pairs">
          {pairs.map(([name, value]) => (
            <li key={name}>
              <div>
                <small>{name}</small>
                <span>{value}</span>
              </div>
              {canWrite && buttonsOf(name, value)}
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
