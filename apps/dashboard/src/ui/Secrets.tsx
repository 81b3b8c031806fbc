import { createContext, use, useState, type ReactNode } from 'react';
import { Dialog } from './Dialog.tsx';
import { Notice } from './States.tsx';
import { Code } from './Values.tsx';

interface Shown {
  title: string;
  note?: string;
  secrets: Record<string, string>;
}

const RevealContext = createContext<(shown: Shown) => void>(() => {});

/** Shows secrets that the API gives only once. They stay up even if the page below them changes. */
export const useReveal = () => use(RevealContext);

export function Secrets({ children }: { children: ReactNode }) {
  const [shown, reveal] = useState<Shown>();
  const close = () => reveal(undefined);
  return (
    <RevealContext value={reveal}>
      {children}
      {shown && (
        <Dialog title={shown.title} onClose={close}>
          <div className="stack">
            <Notice tone="warn" title="Copy it now: it is not shown again">
              {shown.note}
            </Notice>
            {Object.entries(shown.secrets).map(([label, text]) => (
              <div className="field" key={label}>
                <strong>{label}</strong>
                <Code label={label} text={text} />
              </div>
            ))}
            <div className="buttons">
              <button className="button primary" onClick={close}>
                Done
              </button>
            </div>
          </div>
        </Dialog>
      )}
    </RevealContext>
  );
}
