import { CircleAlert, CircleCheck } from 'lucide-react';
import { useEffect, useState } from 'react';

interface Toast {
  text: string;
  failed: boolean;
}

const SHOWN_MS = 5000;

export function toast(text: string, failed = false): void {
  dispatchEvent(new CustomEvent<Toast>('toast', { detail: { text, failed } }));
}

export function Toasts() {
  const [shown, show] = useState<Toast>();
  useEffect(() => {
    const listener = (event: Event) => show((event as CustomEvent<Toast>).detail);
    addEventListener('toast', listener);
    return () => removeEventListener('toast', listener);
  }, []);
  useEffect(() => {
    const timer = setTimeout(() => show(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown]);

  return (
    <div className="toasts" role="status">
      {shown && (
        <p>
          {shown.failed ? <CircleAlert /> : <CircleCheck />} {shown.text}
        </p>
      )}
    </div>
  );
}
