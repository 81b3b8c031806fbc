import { sendNotification } from '@pushmesh/contracts';
import { useEffect, useState } from 'react';
import { useRead } from '../api/hooks.ts';
import { plural } from '../ui/format.ts';
import { Badge } from '../ui/Values.tsx';
import type { SendBody } from './draft.ts';

const TYPING_PAUSE_MS = 350;

/** How many devices a target reaches, counted by a dry run once the typing pauses. */
export function Reach({ target }: { target: SendBody | undefined }) {
  const typed = JSON.stringify(target ?? null);
  const [settled, settle] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => settle(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const body = { ...(JSON.parse(settled) as SendBody), contents: { en: 'Counting' }, dry_run: true };
  const { data, error } = useRead(sendNotification, { body }, { enabled: settled !== 'null' });

  function state() {
    if (!target) return <span className="muted">Nothing to count yet</span>;
    if (typed === settled && error) return <span className="muted">{error.message}</span>;
    if (typed !== settled || !data) return <span className="muted">Counting…</span>;
    return <Badge tone={data.recipients > 0 ? 'info' : 'warn'}>{plural(data.recipients, 'device')}</Badge>;
  }
  return <span role="status">{state()}</span>;
}
