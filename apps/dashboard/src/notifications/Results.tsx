import { explainOutcome, type NotificationView } from '@pushmesh/contracts';
import { count, percent, platformLabels } from '../ui/format.ts';
import { Card } from '../ui/Page.tsx';
import { Empty } from '../ui/States.tsx';
import { Table } from '../ui/Table.tsx';
import { Badge, Bar, type Series, type Tone } from '../ui/Values.tsx';

type Props = { notification: NotificationView };

export function Funnel({
  notification: { recipients, successful, received, converted, remaining, status },
}: Props) {
  const audience = status === 'scheduled' ? 'counted when it was scheduled' : 'devices in the audience';
  const stages: [Series, label: string, meaning: string, value: number][] = [
    ['attempted', 'Recipients', audience, recipients],
    ['accepted', 'Accepted', 'the provider took it', successful],
    ['received', 'Received', 'the device proved it', received],
    ['clicked', 'Clicked', 'somebody opened it', converted],
  ];
  const progress = status === 'sending' && (
    <label className="row muted">
      {count(remaining)} to go
      <progress max={recipients} value={recipients - remaining} />
    </label>
  );
  return (
    <Card title="Funnel" actions={progress}>
      <dl className="funnel">
        {stages.map(([series, label, meaning, value]) => (
          <div key={series}>
            <dt>
              <strong>{label}</strong> <span className="muted">· {meaning}</span>
            </dt>
            <dd>
              <strong>{count(value)}</strong> <span className="muted">{percent(value, recipients)}</span>
            </dd>
            <dd>
              <Bar part={value} whole={recipients} series={series} />
            </dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}

export function Platforms({ notification }: Props) {
  const rows = Object.entries(notification.platform_delivery_stats).map(([name, stats]) => ({
    name,
    ...stats,
  }));
  return (
    <Card title="Platforms">
      <Table
        label="Platforms"
        rows={rows.toSorted((a, b) => b.successful - a.successful)}
        keyOf={({ name }) => name}
        empty={<Empty title="No push has gone out" />}
        columns={[
          { head: 'Platform', cell: ({ name }) => platformLabels[name] },
          { head: 'Accepted', kind: 'number', cell: ({ successful }) => count(successful) },
          { head: 'Received', kind: 'number', cell: ({ received }) => count(received) },
          { head: 'Proven', kind: 'number', cell: (row) => percent(row.received, row.successful) },
          { head: 'Clicked', kind: 'number', minor: true, cell: ({ converted }) => count(converted) },
          { head: 'Dead token', kind: 'number', minor: true, cell: ({ failed }) => count(failed) },
          { head: 'Error', kind: 'number', minor: true, cell: ({ errored }) => count(errored) },
        ]}
      />
    </Card>
  );
}

const outcomes: Record<string, [Tone, string]> = {
  pending: ['info', 'Waiting'],
  successful: ['neutral', 'Accepted'],
  received: ['good', 'Received'],
  clicked: ['good', 'Clicked'],
  failed: ['warn', 'Dead token'],
  errored: ['bad', 'Error'],
  skipped: ['neutral', 'Left out'],
};

export function OutcomeBadge({ status }: { status: string }) {
  const [tone, label] = outcomes[status] ?? ['neutral', status];
  return <Badge tone={tone}>{label}</Badge>;
}

export function Reasons({ notification: { reasons } }: Props) {
  return (
    reasons.length > 0 && (
      <Card title="Why some did not go out">
        <Table
          label="Reasons"
          rows={reasons}
          keyOf={({ status, reason }) => status + reason}
          empty={null}
          columns={[
            { head: 'Outcome', minor: true, cell: ({ status }) => <OutcomeBadge status={status} /> },
            { head: 'Reason', kind: 'wrap', cell: ({ status, reason }) => explainOutcome(status, reason) },
            { head: 'Devices', kind: 'number', cell: (row) => count(row.count) },
          ]}
        />
      </Card>
    )
  );
}
