import { getApp, listPlayers, type PlayerView } from '@pushmesh/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useRead } from '../api/hooks.ts';
import { count, deviceName, platformOf, plural } from '../ui/format.ts';
import { Card, Page, Tabs } from '../ui/Page.tsx';
import { Empty, Loaded } from '../ui/States.tsx';
import { byId, Pager, Table, usePageQuery } from '../ui/Table.tsx';
import { Badge, Time, TwoLines } from '../ui/Values.tsx';
import { ownerName } from '../users/identity.tsx';
import { SearchForm, useDeviceSearch } from './search.tsx';

export const DeviceLink = (device: PlayerView) => (
  <Link href={`/audience/devices/${device.id}`}>{deviceName(device)}</Link>
);

export function SubscriptionBadge({ invalid_identifier, dead_token }: PlayerView) {
  if (dead_token) return <Badge tone="warn">Dead token</Badge>;
  return invalid_identifier ? <Badge>Opted out</Badge> : <Badge tone="good">Subscribed</Badge>;
}

export function AudiencePage({ actions, children }: { actions?: ReactNode; children: ReactNode }) {
  const app = useRead(getApp).data;
  const lead = app
    ? `${plural(app.players, 'device')}, ${count(app.messageable_players)} subscribed.`
    : 'Devices, users and segments.';
  return (
    <Page title="Audience" lead={lead} actions={actions}>
      <Tabs
        label="Audience"
        tabs={{ '/audience': 'Devices', '/audience/users': 'Users', '/audience/segments': 'Segments' }}
      />
      {children}
    </Page>
  );
}

const DeviceTable = ({ devices, empty }: { devices: PlayerView[]; empty: ReactNode }) => (
  <Table
    label="Devices"
    rows={devices}
    keyOf={byId}
    empty={empty}
    columns={[
      {
        head: 'Device',
        kind: 'main',
        cell: (device) => (
          <TwoLines below={ownerName(device) ?? 'No user'}>
            <DeviceLink {...device} />
          </TwoLines>
        ),
      },
      { head: 'Status', cell: SubscriptionBadge },
      { head: 'Platform', minor: true, cell: ({ device_type }) => platformOf(device_type) },
      { head: 'App version', minor: true, cell: ({ app_version }) => app_version },
      { head: 'Language', minor: true, cell: ({ language }) => language },
      { head: 'Country', minor: true, cell: ({ country }) => country },
      { head: 'Last seen', minor: true, cell: ({ last_active }) => <Time at={last_active} /> },
    ]}
  />
);

export function Devices() {
  const { text, found } = useDeviceSearch();
  const page = useRead(listPlayers, { query: usePageQuery() }, { enabled: !text, keepLast: true });
  const noMatch = (
    <Empty title="No device matches">A user’s alias, a device id or a token must match exactly.</Empty>
  );
  const none = (
    <Empty title="No devices here yet">They appear when your app registers them, or after an import.</Empty>
  );
  return (
    <AudiencePage>
      <SearchForm />
      <Card>
        {text ? (
          <Loaded read={found}>{({ devices }) => <DeviceTable devices={devices} empty={noMatch} />}</Loaded>
        ) : (
          <Loaded read={page}>
            {({ players, total_count }) => (
              <>
                <DeviceTable devices={players} empty={none} />
                <Pager total={total_count} />
              </>
            )}
          </Loaded>
        )}
      </Card>
    </AudiencePage>
  );
}
