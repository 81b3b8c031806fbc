import { subscriptionRoutes as routes, type SubscriptionView } from '@pushmesh/contracts';
import { useState } from 'react';
import { useLocation } from 'wouter';
import type { Answer } from '../api/call.ts';
import { useCall, useCan, useRead } from '../api/hooks.ts';
import { Ask, Dialog } from '../ui/Dialog.tsx';
import { Input } from '../ui/Fields.tsx';
import { Action, type Filled } from '../ui/Form.tsx';
import { count, dateAndTime, isoTime, plural } from '../ui/format.ts';
import { Card, Page } from '../ui/Page.tsx';
import { useReveal } from '../ui/Secrets.tsx';
import { Loaded, Notice } from '../ui/States.tsx';
import { toast } from '../ui/Toasts.tsx';
import { Facts, Id } from '../ui/Values.tsx';
import { Deliveries } from './Deliveries.tsx';
import { BreakerBadge, OpenBreaker, shortUrl } from './endpoint.tsx';
import { EndpointFields, formatLabels, readEndpoint } from './EndpointFields.tsx';
import { Exchange } from './Exchange.tsx';

function TestAndReplay({ id }: { id: string }) {
  const call = useCall();
  const [ping, setPing] = useState<Answer<typeof routes.test>>();
  async function replay({ text }: Filled) {
    const { replayed } = await call(routes.replay, {
      params: { id },
      body: { since: isoTime(text('since')), until: isoTime(text('until')) },
    });
    toast(`${plural(replayed, 'event')} queued again`);
  }
  return (
    <>
      <Ask button="Replay" title="Replay what was given up" submit="Replay" action={replay}>
        <p className="muted">Leave the times blank to replay all of it.</p>
        <div className="fields">
          <Input label="From" name="since" type="datetime-local" />
          <Input label="To" name="until" type="datetime-local" />
        </div>
      </Ask>
      <Action action={async () => setPing(await call(routes.test, { params: { id } }))}>
        Send a test ping
      </Action>
      {ping && (
        <Dialog
          title={ping.ok ? 'The ping was delivered' : 'The ping failed'}
          wide
          onClose={() => setPing(undefined)}
        >
          <div className="stack">
            <Exchange request={ping.request} attempts={[ping]} />
          </div>
        </Dialog>
      )}
    </>
  );
}

function Changes({ endpoint }: { endpoint: SubscriptionView }) {
  const call = useCall();
  const reveal = useReveal();
  const [, navigate] = useLocation();
  const params = { id: endpoint.id };
  const rotate = async () =>
    reveal({
      title: 'The new secret',
      secrets: { 'Signing secret': (await call(routes.rotateSecret, { params })).secret },
    });
  const remove = () => call(routes.remove, { params }).then(() => navigate('/webhooks'));
  return (
    <>
      {endpoint.oldSecretExpiresAt && (
        <Notice
          tone="info"
          title={`The old secret signs until ${dateAndTime(endpoint.oldSecretExpiresAt)}`}
          action={
            <Action
              done="Only the new secret signs now"
              action={() => call(routes.activateSecret, { params })}
            >
              Retire it now
            </Action>
          }
        />
      )}
      <div className="row">
        <Ask
          button="Edit"
          title="Edit the endpoint"
          submit="Save"
          done="Saved"
          action={(filled) => call(routes.update, { params, body: readEndpoint(filled) })}
        >
          <EndpointFields endpoint={endpoint} />
        </Ask>
        <Ask button="Rotate secret" title="Make a new secret?" submit="Rotate" action={rotate}>
          <p>The old one goes on signing for 24 hours, or until you retire it.</p>
        </Ask>
        <Ask
          button="Delete"
          title="Delete this endpoint?"
          submit="Delete"
          done="Endpoint deleted"
          danger
          action={remove}
        >
          <p>Its log goes with it, and so do the events that still wait ({count(endpoint.pending)}).</p>
        </Ask>
      </div>
    </>
  );
}

export function EndpointPage({ id }: { id: string }) {
  const canWrite = useCan('webhooks:write');
  return (
    <Loaded read={useRead(routes.get, { params: { id } }, { everyMs: 2000 })}>
      {(endpoint) => (
        <Page
          title={shortUrl(endpoint.url)}
          badge={<BreakerBadge {...endpoint} />}
          back={['Webhooks', '/webhooks']}
          actions={canWrite && <TestAndReplay id={id} />}
        >
          <OpenBreaker endpoint={endpoint} />
          <div className="columns">
            <Deliveries id={id} canResend={!endpoint.confirmations} />
            <Card title={endpoint.confirmations ? 'Confirmations destination' : 'Endpoint'}>
              <Facts
                facts={{
                  Waiting: plural(endpoint.pending, 'event'),
                  Events: endpoint.eventTypes.map((type) => <div key={type}>{type}</div>),
                  Format: formatLabels[endpoint.format],
                  Attempts: endpoint.maxAttempts,
                  Pace: endpoint.maxPerSecond && `${count(endpoint.maxPerSecond)} a second`,
                  Batches: endpoint.batchSize > 1 && `Up to ${plural(endpoint.batchSize, 'event')}`,
                  Id: <Id id={id} label="endpoint id" />,
                }}
              />
              {canWrite && !endpoint.confirmations && <Changes endpoint={endpoint} />}
            </Card>
          </div>
        </Page>
      )}
    </Loaded>
  );
}
