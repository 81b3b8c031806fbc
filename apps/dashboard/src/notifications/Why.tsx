import { getDelivery, type DeliveryView, type PlayerView } from '@pushmesh/contracts';
import { useRead } from '../api/hooks.ts';
import { DeviceLink } from '../audience/Devices.tsx';
import { SearchForm, useDeviceSearch } from '../audience/search.tsx';
import { dateAndTime, plural, relativeTime } from '../ui/format.ts';
import { Card } from '../ui/Page.tsx';
import { Loaded } from '../ui/States.tsx';
import { OutcomeBadge } from './Results.tsx';

/** The furthest that a push is known to have got. */
export const DeliveryBadge = ({ status, received_at, clicked_at }: DeliveryView) => (
  <OutcomeBadge status={clicked_at ? 'clicked' : received_at ? 'received' : status} />
);

export function explainDelivery({
  status,
  explanation,
  attempts,
  next_attempt_at,
  received_at,
}: DeliveryView): string {
  const sentences = [
    explanation,
    attempts.length > 1 && `It was tried ${plural(attempts.length, 'time')}.`,
    next_attempt_at && `Next try: ${relativeTime(next_attempt_at)}.`,
    received_at
      ? `The device confirmed it on ${dateAndTime(received_at)}.`
      : status === 'successful' &&
        'No receipt came: the device may be offline, or its app may not send receipts.',
  ];
  return sentences.filter(Boolean).join(' ');
}

function Verdict({ id, device }: { id: string; device: PlayerView }) {
  return (
    <li className="well">
      <Loaded read={useRead(getDelivery, { params: { id, player_id: device.id } })}>
        {(delivery) => (
          <>
            <div className="row spread">
              <DeviceLink {...device} />
              <DeliveryBadge {...delivery} />
            </div>
            <p>{explainDelivery(delivery)}</p>
          </>
        )}
      </Loaded>
    </li>
  );
}

export function Why({ id }: { id: string }) {
  const { text, found } = useDeviceSearch();
  return (
    <Card
      title="Did somebody get it?"
      lead="See what happened on a user’s devices, or why they were left out."
    >
      <SearchForm />
      {text && (
        <Loaded read={found}>
          {(devices) =>
            devices.length === 0 ? (
              <p role="status">No user or device of this app has that id or token.</p>
            ) : (
              <ul className="stack">
                {devices.map((device) => (
                  <Verdict key={device.id} id={id} device={device} />
                ))}
              </ul>
            )
          }
        </Loaded>
      )}
    </Card>
  );
}
