import { deletePlayer, deleteUser, getPlayer, listDeliveries, type PlayerView } from '@pushmesh/contracts';
import { Link, useLocation } from 'wouter';
import { useCall, useCan, useRead } from '../api/hooks.ts';
import { DeliveryBadge, explainDelivery } from '../notifications/Why.tsx';
import { Ask } from '../ui/Dialog.tsx';
import { count, dateAndTime, platformOf, providerLabel } from '../ui/format.ts';
import { Card, Page } from '../ui/Page.tsx';
import { Empty, Loaded, Notice } from '../ui/States.tsx';
import { Table } from '../ui/Table.tsx';
import { Facts, Id, Time, TwoLines } from '../ui/Values.tsx';
import { deviceName, SubscriptionBadge } from './Devices.tsx';

function History({ id }: { id: string }) {
  return (
    <Card
      title="Recent pushes"
      lead="For one that is not listed, open that notification and look this device up."
    >
      <Loaded read={useRead(listDeliveries, { params: { id } })}>
        {({ notifications }) => (
          <Table
            label="Recent pushes"
            rows={notifications}
            keyOf={({ notification_id }) => notification_id}
            empty={<Empty title="No recent pushes" />}
            columns={[
              {
                head: 'Notification',
                kind: 'wrap',
                cell: (row) => (
                  <TwoLines below={explainDelivery(row)}>
                    <Link href={`/notifications/${row.notification_id}`}>
                      {row.name || row.text || 'Silent push'}
                    </Link>
                  </TwoLines>
                ),
              },
              { head: 'Outcome', cell: DeliveryBadge },
              { head: 'When', minor: true, cell: ({ queued_at }) => <Time at={queued_at} /> },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

function WhyUnsubscribed({ dead_token, invalid_identifier }: PlayerView) {
  if (dead_token) {
    return (
      <Notice
        tone="warn"
        title={`Its token was declared dead on ${dateAndTime(dead_token.at)} (${dead_token.reason})`}
      >
        Usually the app was uninstalled. It gets pushes again once it registers again.
      </Notice>
    );
  }
  return (
    invalid_identifier && (
      <Notice tone="info" title="Notifications are turned off on this device">
        It is left out of every send until it reports that they are allowed again.
      </Notice>
    )
  );
}

function Actions({ id, external_user_id: user, invalid_identifier }: PlayerView) {
  const call = useCall();
  const [, navigate] = useLocation();
  const [canSend, canDelete] = [useCan('notifications:write'), useCan('players:write')];
  const leave = () => navigate('/audience');
  const remove = () => call(deletePlayer, { params: { id } }).then(leave);
  return (
    <>
      {canDelete && user && (
        <Ask
          button="Erase the user"
          title={`Erase ${user}?`}
          submit="Erase"
          done="User erased"
          danger
          action={() => call(deleteUser, { params: { external_id: user } }).then(leave)}
        >
          <p>
            All of their devices and events are deleted, those that wait for a webhook too. This cannot be
            undone.
          </p>
        </Ask>
      )}
      {canDelete && (
        <Ask
          button="Delete"
          title="Delete this device?"
          submit="Delete"
          done="Device deleted"
          danger
          action={remove}
        >
          <p>
            Its tags and history go with it. If the app is still installed, it registers again as a new
            device.
          </p>
        </Ask>
      )}
      {canSend && !invalid_identifier && (
        <Link className="button primary" href={`/notifications/new?device=${id}`}>
          Send it a push
        </Link>
      )}
    </>
  );
}

const Profile = ({ external_user_id: user, ...device }: PlayerView) => (
  <Facts
    facts={{
      User: user && <Link href={`/audience?${new URLSearchParams({ q: user })}`}>{user}</Link>,
      Platform: `${platformOf(device.device_type)} ${device.device_os ?? ''}`,
      Provider: providerLabel(device.transporte),
      'App version': device.app_version,
      Language: device.language,
      Country: device.country,
      'Time zone': device.timezone_id,
      Sessions: count(device.session_count),
      'First seen': dateAndTime(device.created_at),
      'Last seen': dateAndTime(device.last_active),
      Id: <Id id={device.id} label="device id" />,
      Token: <Id id={device.identifier} label="token" />,
    }}
  />
);

export function Device({ id }: { id: string }) {
  return (
    <Loaded read={useRead(getPlayer, { params: { id } })}>
      {(device) => (
        <Page
          title={deviceName(device)}
          badge={<SubscriptionBadge {...device} />}
          back={['Audience', '/audience']}
          actions={<Actions {...device} />}
        >
          <WhyUnsubscribed {...device} />
          <div className="columns">
            <History id={id} />
            <div className="stack">
              <Card title="Device">
                <Profile {...device} />
              </Card>
              <Card title="Tags">
                {Object.keys(device.tags).length > 0 ? (
                  <Facts facts={device.tags} />
                ) : (
                  <p className="muted">None.</p>
                )}
              </Card>
            </div>
          </div>
        </Page>
      )}
    </Loaded>
  );
}
