import { readdirSync } from 'node:fs';
import { balances, books, DEVICES, EXPECTED } from '../../apps/cli/src/demo/books.ts';
import { tempFolder } from '../support/index.ts';
import { finished, pushmesh } from './command.ts';

test("the demo's books balance, and it leaves the shell's database and the disk alone", async () => {
  const TMPDIR = tempFolder();
  const { code, output } = await finished(
    pushmesh(['demo'], { TMPDIR, DATABASE_URL: 'postgres://127.0.0.1:1/x' }),
  );
  expect(output).toMatch(/API: recipients +10000 +10000 +ok/);
  expect(output).toContain('The books balance');
  expect(code).toBe(0);
  expect(readdirSync(TMPDIR)).toEqual([]);
}, 180_000);

test('a repeated push and a lost webhook each upset the books', () => {
  const { recipients, accepted, received, clicked } = EXPECTED;
  const entries = books({
    totals: { recipients, successful: accepted, failed: DEVICES.dead, errored: 0, received, clicked },
    providers: { distinct: accepted, repeated: 1 },
    inbox: { unverified: 0, byType: { 'delivery.received': received, 'delivery.clicked': clicked } },
  });
  expect(entries.filter((entry) => !balances(entry)).map(({ label }) => label)).toEqual([
    'Providers: pushes repeated',
    'Webhooks: notification.completed',
  ]);
});
