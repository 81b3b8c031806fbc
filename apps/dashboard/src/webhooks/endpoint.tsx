import { subscriptionRoutes, type SubscriptionView } from '@pushmesh/contracts';
import type { ReactNode } from 'react';
import { useCall, useCan, useRead } from '../api/hooks.ts';
import { Action } from '../ui/Form.tsx';
import { plural, relativeTime } from '../ui/format.ts';
import { Notice } from '../ui/States.tsx';
import { Badge } from '../ui/Values.tsx';

export const useEndpoints = () => useRead(subscriptionRoutes.list, {}, { everyMs: 5000 });

/** Without the query, where receivers often keep a token. */
export function shortUrl(url: string): string {
  const { host, pathname } = new URL(url);
  return host + pathname.replace(/\/$/, '');
}

export const BreakerBadge = ({ enabled }: SubscriptionView) =>
  enabled ? <Badge tone="good">Enabled</Badge> : <Badge tone="bad">Breaker open</Badge>;

export function OpenBreaker({ endpoint, link }: { endpoint: SubscriptionView; link?: ReactNode }) {
  const call = useCall();
  const canEnable = useCan('webhooks:write');
  const { id, url, enabled, pending, nextProbeAt } = endpoint;
  if (enabled) return null;
  const actions = (
    <span className="row">
      {link}
      {canEnable && (
        <Action
          done="Enabled: the waiting events are going out"
          action={() => call(subscriptionRoutes.enable, { params: { id } })}
        >
          Re-enable
        </Action>
      )}
    </span>
  );
  return (
    <Notice tone="bad" title={`${shortUrl(url)} keeps failing, so its breaker is open`} action={actions}>
      {plural(pending, 'event waits', 'events wait')}. Mend the receiver, then{' '}
      {canEnable ? 're-enable it' : 'ask an admin to re-enable it'}.
      {nextProbeAt && ` It also closes by itself if a probe succeeds (next: ${relativeTime(nextProbeAt)}).`}
    </Notice>
  );
}
