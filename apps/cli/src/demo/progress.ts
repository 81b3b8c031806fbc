import { MultiBar, Presets } from 'cli-progress';
import { EXPECTED, type Observed } from './books.ts';

const BARS: [label: string, total: number, read: (observed: Observed) => number][] = [
  ['accepted', EXPECTED.accepted, ({ totals }) => totals.successful],
  ['received', EXPECTED.received, ({ totals }) => totals.received],
  ['clicked', EXPECTED.clicked, ({ totals }) => totals.clicked],
  ['verified webhooks', EXPECTED.webhooks, ({ inbox }) => inbox.distinct],
];

/** Bars on a terminal; elsewhere, a line for each look at the campaign. */
export function showProgress(): { update(observed: Observed): void; stop(): void } {
  if (!process.stdout.isTTY) {
    const line = (observed: Observed) =>
      BARS.map(([label, total, read]) => `${label} ${read(observed)}/${total}`).join('  ');
    return { update: (observed) => console.log(`  ${line(observed)}`), stop() {} };
  }
  const display = new MultiBar(
    { stream: process.stdout, format: '  {label} {bar} {value}/{total}' },
    Presets.shades_classic,
  );
  const bars = BARS.map(([label, total, read]) => ({
    bar: display.create(total, 0, { label: label.padEnd(18) }),
    read,
  }));
  return {
    update: (observed) => bars.forEach(({ bar, read }) => bar.update(read(observed))),
    stop: () => display.stop(),
  };
}
