import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { DateOrder } from '@pushmesh/contracts';
import { ConfigError, parseSettings } from '@pushmesh/runtime';
import { Presets, SingleBar } from 'cli-progress';
import { z } from 'zod';
import { apiClient, apiUrlSetting } from '../api-client.ts';
import { inBatches } from './batches.ts';
import { inferDateOrder } from './dates.ts';
import type { Header } from './header.ts';
import { readLines } from './lines.ts';
import { openReport, type Report } from './report.ts';
import { readTable } from './rows.ts';
import { upload } from './upload.ts';

export interface ImportOptions {
  dryRun?: boolean;
  report?: string;
  dateOrder?: DateOrder;
  restoreDeleted?: boolean;
}

const settings = z.object({
  PUSHMESH_URL: apiUrlSetting,
  PUSHMESH_KEY: z.string('is required: an app key with the scope players:write'),
});

function describeColumns({ columns, ignored }: Header): void {
  if (ignored.length > 0)
    console.error(`Columns that are not imported: ${ignored.join(', ').replace(/\p{Cc}/gu, ' ')}`);
  if (!columns.includes('external_user_id'))
    console.error(
      'There is no column external_user_id, so no device is bound to a user. OneSignal adds it through extra_fields.',
    );
  if (!columns.includes('invalid_identifier') && !columns.includes('notification_types'))
    console.error(
      'There is no column invalid_identifier or notification_types, so new devices count as subscribed.',
    );
}

function summarize({ counts, firstRefusals, hasNotes }: Report, reportPath: string, dryRun = false): void {
  console.log(dryRun ? 'Dry run: nothing was stored. An import would give:' : 'Imported:');
  for (const [outcome, count] of Object.entries(counts))
    console.log(`${String(count).padStart(10)} ${outcome}`);
  for (const refusal of firstRefusals) console.log(`Refused ${refusal}`);
  if (hasNotes()) console.log(`Every duplicate, held back, skipped and refused row is in ${reportPath}`);
}

export async function importFile(path: string, options: ImportOptions): Promise<void> {
  const { PUSHMESH_URL, PUSHMESH_KEY } = parseSettings(settings);
  const reportPath = options.report ?? `${path}.report.csv`;
  if (resolve(reportPath) === resolve(path))
    throw new ConfigError('--report would overwrite the file to import');

  const bar = new SingleBar(
    {
      format: '{bar} {percentage}%  {rows} rows  {eta_formatted} left',
      noTTYOutput: true,
      notTTYSchedule: 10_000,
      clearOnComplete: true,
    },
    Presets.shades_classic,
  );
  let bytesRead = 0;
  const { header, rows } = await readTable(readLines(path, (bytes) => (bytesRead = bytes)));
  describeColumns(header);

  const api = apiClient(PUSHMESH_URL, PUSHMESH_KEY).extend({
    hooks: { beforeRetry: [({ message }) => console.error(`Trying again after: ${message.split('\n')[0]}`)] },
  });
  const answers = upload(api, inBatches(rows, header.columns), {
    columns: header.columns,
    dry_run: options.dryRun,
    date_order: options.dateOrder ?? (await inferDateOrder(path)),
    restore_deleted: options.restoreDeleted,
  });
  const report = await openReport(reportPath);
  let done = 0;
  try {
    bar.start((await stat(path)).size, 0, { rows: done });
    for await (const [batch, answer] of answers) {
      await report.add(batch, answer);
      done += batch.sent.length + batch.unreadable.length;
      bar.update(bytesRead, { rows: done });
    }
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    throw new ConfigError(
      `${error.message}\nThe import stopped after ${done} rows. It is safe to run it again.`,
    );
  } finally {
    bar.stop();
    await report.close();
  }

  summarize(report, reportPath, options.dryRun);
  const { refused, skipped } = report.counts;
  if (refused > 0 && refused + skipped === done)
    throw new ConfigError('No row of the file could be imported.');
}
