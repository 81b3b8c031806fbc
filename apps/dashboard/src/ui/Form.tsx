import { useRef, type ReactNode, type SubmitEvent } from 'react';
import { useChange } from '../api/hooks.ts';
import { Failure } from './States.tsx';
import { toast } from './Toasts.tsx';

/** A form's fields, by name. */
export interface Filled {
  text(this: void, name: string): string;
  all(this: void, name: string): string[];
  has(this: void, name: string): boolean;
  fileText(this: void, name: string): Promise<string>;
}

function readForm(form: HTMLFormElement): Filled {
  const data = new FormData(form);
  return {
    text: (name) => (data.get(name) ?? '') as string,
    all: (name) => data.getAll(name) as string[],
    has: (name) => data.has(name),
    fileText: (name) => (data.get(name) as File).text(),
  };
}

export interface FormProps {
  action: (filled: Filled) => Promise<unknown>;
  /** The button's text. */
  submit: string;
  /** What to say when it has worked. */
  done?: string;
  danger?: boolean;
  disabled?: boolean;
  otherButtons?: ReactNode;
  children?: ReactNode;
}

export function Form({ action, submit, done, danger, disabled, otherButtons, children }: FormProps) {
  const change = useChange(action, done);
  // `isPending` comes a render later, which is too late for the second click of a double click.
  const running = useRef(false);
  function onSubmit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    // React passes the event of a dialog's form up to the form that opened the dialog.
    event.stopPropagation();
    if (running.current) return;
    running.current = true;
    change.mutate(readForm(event.currentTarget), { onSettled: () => (running.current = false) });
  }
  return (
    <form className="stack" onSubmit={onSubmit}>
      {children}
      <Failure error={change.error} />
      <div className="buttons">
        {otherButtons}
        <button
          className={`button ${danger ? 'danger' : 'primary'}`}
          disabled={disabled}
          aria-busy={change.isPending}
        >
          {submit}
        </button>
      </div>
    </form>
  );
}

interface ActionProps {
  action: () => Promise<unknown>;
  done?: string;
  className?: string;
  children: ReactNode;
}

/** A button for a change that needs no questions. */
export function Action({ action, done, className = '', children }: ActionProps) {
  const change = useChange(action, done);
  const run = () => change.mutate(undefined, { onError: ({ message }) => toast(message, true) });
  return (
    <button
      type="button"
      className={`button ${className}`}
      aria-busy={change.isPending}
      onClick={() => change.isPending || run()}
    >
      {children}
    </button>
  );
}
