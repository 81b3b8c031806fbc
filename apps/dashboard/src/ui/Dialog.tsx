import { X } from 'lucide-react';
import { useEffect, useId, useRef, useState, type ReactNode } from 'react';
import { createPortal } from 'react-dom';
import { Form, type FormProps } from './Form.tsx';

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  const titleId = useId();
  useEffect(() => {
    dialog.current?.showModal();
    return () => opener?.focus();
  }, [opener]);
  // The close button comes last, so that the focus starts on the first field.
  return createPortal(
    <dialog ref={dialog} className={wide ? 'wide' : undefined} aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{title}</h2>
      {children}
      <button type="button" className="button quiet icon close" aria-label="Close" onClick={onClose}>
        <X />
      </button>
    </dialog>,
    document.body,
  );
}

export function FormDialog({ title, onClose, action, ...form }: Omit<DialogProps, 'children'> & FormProps) {
  const back = (
    <button type="button" className="button" onClick={onClose}>
      Back
    </button>
  );
  return (
    <Dialog title={title} onClose={onClose}>
      <Form {...form} action={(filled) => action(filled).then(onClose)} otherButtons={back} />
    </Dialog>
  );
}

interface AskProps extends FormProps {
  button: ReactNode;
  /** The name of a button that has only an icon. */
  label?: string;
  className?: string;
  title: string;
}

/** A button that opens a form, or just a question, before it acts. */
export function Ask({ button, label, className = '', ...dialog }: AskProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        className={`button ${className}`}
        aria-label={label}
        onClick={() => setOpen(true)}
      >
        {button}
      </button>
      {open && <FormDialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}
