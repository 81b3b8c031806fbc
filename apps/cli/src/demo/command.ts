import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { sandboxClient } from '@pushmesh/sandbox';
import { apiClient } from '../api-client.ts';
import { consoleReporter } from '../local/console.ts';
import type { Platform } from '../local/platform.ts';
import { withScratchPlatform } from '../local/scratch.ts';
import { createSandboxApp } from '../sandbox-app.ts';
import { balances, books, DEVICES, EXPECTED, type Observed, type Totals } from './books.ts';
import { showProgress } from './progress.ts';

const LOOK_EVERY_MS = process.stdout.isTTY ? 250 : 1000;
const STALLED_AFTER_MS = 30_000;

/** Looks until the books balance or nothing moves any more, and returns the last look. */
async function follow(observe: () => Promise<Observed>): Promise<Observed> {
  const progress = showProgress();
  try {
    let last: Observed | undefined;
    for (let movedAt = Date.now(); ; await sleep(LOOK_EVERY_MS)) {
      const observed = await observe();
      if (!last || !isDeepStrictEqual(books(observed), books(last))) {
        movedAt = Date.now();
        progress.update(observed);
      }
      last = observed;
      if (books(observed).every(balances) || Date.now() - movedAt > STALLED_AFTER_MS) return observed;
    }
  } finally {
    progress.stop();
  }
}

async function runCampaign(platform: Platform) {
  console.log(`Registering ${EXPECTED.recipients} simulated iOS and Android devices:`);
  console.log(
    `${DEVICES.dead} have dead tokens, ${DEVICES.silent} are offline, ${DEVICES.clicks} will click.`,
  );
  const api = apiClient(platform.apiUrl, await createSandboxApp(platform, 'Demo', DEVICES));

  const sandbox = sandboxClient(platform.env.PUSHMESH_SIMULATOR_URL!, platform.certificate);
  const inbox = sandbox.inbox('demo');
  const { segredo } = await api
    .put('confirmacoes', { json: { modo: 'webhook', url: inbox.url } })
    .json<{ segredo: string }>();
  await inbox.setSecrets(segredo);

  console.log('\nSending a campaign to all of them:\n');
  const started = performance.now();
  const { id } = await api
    .post('notifications', {
      json: { included_segments: ['Subscribed Users'], contents: { en: 'Hello from pushmesh' } },
    })
    .json<{ id: string }>();
  const observed = await follow(async () => ({
    totals: (await api.get('notifications/stats').json<{ totals: Totals }>()).totals,
    providers: await sandbox.counts(id),
    inbox: await inbox.counts(),
  }));
  return { entries: books(observed), seconds: (performance.now() - started) / 1000 };
}

export async function demo(): Promise<void> {
  console.log('Starting Postgres, Redis and the services in a temporary folder…');
  const { entries, seconds } = await withScratchPlatform(
    { env: { LOG_LEVEL: 'warn' }, reporter: consoleReporter },
    runCampaign,
  );

  const row = (label: string, ...cells: (string | number)[]) =>
    console.log(`  ${label.padEnd(34)}${cells.map((cell) => String(cell).padStart(10)).join('')}`);
  console.log();
  row('', 'expected', 'counted');
  for (const entry of entries)
    row(entry.label, entry.expected, entry.actual, balances(entry) ? 'ok' : 'WRONG');
  if (entries.every(balances))
    return console.log(`\nThe books balance, ${seconds.toFixed(1)} s after the send.`);
  console.error('\nThe books do not balance.');
  process.exitCode = 1;
}
