import { useId, useReducer, useState, type ComponentProps, type ReactNode } from 'react';

interface Labelled {
  label: string;
  hint?: ReactNode;
  /** For a control whose place already says what it is. */
  hideLabel?: boolean;
}

function Field({ label, hint, hideLabel, control }: Labelled & { control: (ids: object) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id} className={hideLabel ? 'unseen' : undefined}>
        {label}
      </label>
      {control({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export const Input = ({ label, hint, hideLabel, ...input }: Labelled & ComponentProps<'input'>) => (
  <Field
    {...{ label, hint, hideLabel }}
    control={(ids) => <input autoComplete="off" {...ids} {...input} />}
  />
);

export const TextArea = ({ label, hint, hideLabel, ...area }: Labelled & ComponentProps<'textarea'>) => (
  <Field {...{ label, hint, hideLabel }} control={(ids) => <textarea rows={3} {...ids} {...area} />} />
);

type SelectProps = Labelled & ComponentProps<'select'> & { options: Record<string, string> };

export function Select({ label, hint, hideLabel, options, ...select }: SelectProps) {
  const control = (ids: object) => (
    <select {...ids} {...select}>
      {Object.entries(options).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
  return <Field {...{ label, hint, hideLabel, control }} />;
}

export const Checkbox = ({ label, hint, ...input }: Labelled & ComponentProps<'input'>) => (
  <label className="checkbox">
    <input type="checkbox" {...input} />
    <span>
      {label} {hint && <small>{hint}</small>}
    </span>
  </label>
);

export const Group = ({ label, children }: { label: string; children: ReactNode }) => (
  <fieldset>
    <legend>{label}</legend>
    <div className="options">{children}</div>
  </fieldset>
);

interface ChoiceProps<Value> {
  label: string;
  options: Partial<Record<Value & string, string>>;
  value: Value;
  onChange: (value: Value) => void;
}

/** A few options side by side. They are radio buttons, so the arrow keys move between them. */
export function Choice<Value extends string>({ label, options, value, onChange }: ChoiceProps<Value>) {
  const name = useId();
  return (
    <div className="choice" role="radiogroup" aria-label={label}>
      {(Object.keys(options) as Value[]).map((option) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {options[option]}
        </label>
      ))}
    </div>
  );
}

export const toggled = <Item,>(items: Item[], item: Item) =>
  items.includes(item) ? items.filter((other) => other !== item) : [...items, item];

/** State that is changed a few fields at a time. */
export const useDraft = <Draft,>(initial: Draft) =>
  useReducer((draft: Draft, fields: Partial<Draft>) => ({ ...draft, ...fields }), initial);

interface Kept<Draft> {
  changes: Partial<Draft>;
  /** What each changed field held when it was first changed. */
  before: Partial<Draft>;
}

const nothingKept = { changes: {}, before: {} };

const fieldsOf = <Draft,>(draft: Partial<Draft>) => Object.keys(draft) as (keyof Draft)[];

const pick = <Draft,>(draft: Draft, fields: (keyof Draft)[]) =>
  Object.fromEntries(fields.map((field) => [field, draft[field]])) as Partial<Draft>;

const differ = (a: unknown, b: unknown) => JSON.stringify(a) !== JSON.stringify(b);

/** A form's changes to `saved`. They outlast a reload of this tab, until `discard` is called. */
export function useKeptChanges<Draft>(name: string, saved: Draft) {
  const key = `pushmesh.changes.${name}`;
  const [{ changes, before }, setKept] = useState<Kept<Draft>>(
    () => JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? nothingKept,
  );
  function keep(kept: Kept<Draft>) {
    setKept(kept);
    sessionStorage.setItem(key, JSON.stringify(kept));
  }
  const change = (fields: Partial<Draft>) =>
    keep({ changes: { ...changes, ...fields }, before: { ...pick(saved, fieldsOf(fields)), ...before } });
  function discard() {
    setKept(nothingKept);
    sessionStorage.removeItem(key);
  }
  /** The changed fields that somebody else has since saved with another value. Each is reported once. */
  function takeConflicts(present: Draft) {
    const fields = fieldsOf(changes);
    keep({ changes, before: pick(present, fields) });
    return fields.filter(
      (field) => differ(present[field], before[field]) && differ(present[field], changes[field]),
    );
  }
  return { changes, change, discard, takeConflicts };
}
