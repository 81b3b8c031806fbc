import type { InboxCounts, PushCounts } from '@pushmesh/sandbox';

export const DEVICES = { receives: 7800, clicks: 1200, silent: 700, dead: 300 };

const received = DEVICES.receives + DEVICES.clicks;
const accepted = received + DEVICES.silent;

/** What the devices' behaviours must lead to. A webhook tells of each receipt and click, and of the end. */
export const EXPECTED = {
  recipients: accepted + DEVICES.dead,
  accepted,
  received,
  clicked: DEVICES.clicks,
  webhooks: received + DEVICES.clicks + 1,
};

export interface Totals {
  recipients: number;
  successful: number;
  failed: number;
  errored: number;
  received: number;
  clicked: number;
}

/** The campaign as three parties saw it: the API, the simulated providers and the customer's receiver. */
export interface Observed {
  totals: Totals;
  providers: PushCounts;
  inbox: InboxCounts;
}

export interface Entry {
  label: string;
  expected: number;
  actual: number;
}

export function books({ totals, providers, inbox }: Observed): Entry[] {
  const rows: [string, number, number | undefined][] = [
    ['API: recipients', EXPECTED.recipients, totals.recipients],
    ['API: accepted by a provider', EXPECTED.accepted, totals.successful],
    ['API: dead tokens', DEVICES.dead, totals.failed],
    ['API: other errors', 0, totals.errored],
    ['API: received', EXPECTED.received, totals.received],
    ['API: clicked', EXPECTED.clicked, totals.clicked],
    ['Providers: devices pushed to', EXPECTED.accepted, providers.distinct],
    ['Providers: pushes repeated', 0, providers.repeated],
    ['Webhooks: delivery.received', EXPECTED.received, inbox.byType['delivery.received']],
    ['Webhooks: delivery.clicked', EXPECTED.clicked, inbox.byType['delivery.clicked']],
    ['Webhooks: notification.completed', 1, inbox.byType['notification.completed']],
    ['Webhooks: bad signatures', 0, inbox.unverified],
  ];
  return rows.map(([label, expected, actual = 0]) => ({ label, expected, actual }));
}

export const balances = ({ expected, actual }: Entry) => actual === expected;
