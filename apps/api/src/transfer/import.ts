import { importPlayers, type ImportAnswer } from '@pushmesh/contracts';
import { importDevices, rehearsed, type DeviceChange } from '@pushmesh/store/devices';
import type { Context } from '../context.ts';
import type { Router } from '../http/router.ts';
import { announceDeviceChange, writerOf } from '../players/writer.ts';
import { fieldsOf } from './columns.ts';
import { importChange, type Imported } from './merge.ts';
import { readRow } from './row.ts';

export function addImportRoute(router: Router, context: Context): void {
  router(importPlayers, async (call) => {
    const { app, body } = call;
    const writer = writerOf(context, call);
    const options = { fields: fieldsOf(body.columns), restoreDeleted: body.restore_deleted ?? false };
    const changes = body.rows.map((cells): DeviceChange<Imported> => {
      const row = readRow(body, cells, writer);
      return 'outcome' in row
        ? { appId: app.id, decide: () => ({ result: row }) }
        : importChange(row, options);
    });
    const results = await importDevices(context.db, body.dry_run ? changes.map(rehearsed) : changes);
    announceDeviceChange(context, app);

    const answer: ImportAnswer = { created: 0, updated: 0, unchanged: 0, notes: [] };
    for (const [index, result] of results.entries()) {
      if (typeof result === 'string') answer[result]++;
      else answer.notes.push({ index, ...result });
    }
    return answer;
  });
}
