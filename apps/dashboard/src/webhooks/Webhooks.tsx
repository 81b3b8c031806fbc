import { subscriptionRoutes, type SubscriptionView } from '@pushmesh/contracts';
import { Link } from 'wouter';
import { useCall, useCan } from '../api/hooks.ts';
import { Ask } from '../ui/Dialog.tsx';
import type { Filled } from '../ui/Form.tsx';
import { count } from '../ui/format.ts';
import { Card, Page } from '../ui/Page.tsx';
import { useReveal } from '../ui/Secrets.tsx';
import { Empty, Loaded } from '../ui/States.tsx';
import { byId, Table } from '../ui/Table.tsx';
import { TwoLines } from '../ui/Values.tsx';
import { BreakerBadge, OpenBreaker, shortUrl, useEndpoints } from './endpoint.tsx';
import { EndpointFields, formatLabels, readEndpoint } from './EndpointFields.tsx';
import { Mode } from './Mode.tsx';

const Summary = ({ id, url, confirmations, eventTypes }: SubscriptionView) => (
  <TwoLines below={confirmations ? 'The confirmations destination' : eventTypes.join(', ')}>
    <Link href={`/webhooks/${id}`}>{shortUrl(url)}</Link>
  </TwoLines>
);

export function Webhooks() {
  const call = useCall();
  const reveal = useReveal();
  async function create(filled: Filled) {
    const { secret, warnings } = await call(subscriptionRoutes.create, { body: readEndpoint(filled) });
    reveal({
      title: 'The endpoint’s secret',
      note: warnings?.join(' '),
      secrets: { 'Signing secret': secret },
    });
  }
  const add = useCan('webhooks:write') && (
    <Ask
      button="New endpoint"
      className="primary"
      title="New endpoint"
      submit="Create endpoint"
      action={create}
    >
      <EndpointFields />
    </Ask>
  );
  return (
    <Page title="Webhooks" lead="Signed and retried, with a log of every attempt." actions={add}>
      <Loaded read={useEndpoints()}>
        {({ data: endpoints }) => (
          <>
            {endpoints.map((endpoint) => (
              <OpenBreaker key={endpoint.id} endpoint={endpoint} />
            ))}
            <Mode destination={endpoints.find(({ confirmations }) => confirmations)} />
            <Card title="Endpoints">
              <Table
                label="Endpoints"
                rows={endpoints}
                keyOf={byId}
                empty={
                  <Empty title="No endpoints yet">
                    An endpoint gets the events that it names, in either mode.
                  </Empty>
                }
                columns={[
                  { head: 'Endpoint', kind: 'main', cell: Summary },
                  { head: 'Format', minor: true, cell: ({ format }) => formatLabels[format] },
                  { head: 'Waiting', kind: 'number', minor: true, cell: ({ pending }) => count(pending) },
                  { head: 'State', cell: BreakerBadge },
                ]}
              />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}
