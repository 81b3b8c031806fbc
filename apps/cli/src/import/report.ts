import { lstat, open, rm } from 'node:fs/promises';
import { NEEDS_GUARD, type ImportAnswer, type ImportNote } from '@pushmesh/contracts';
import { ConfigError } from '@pushmesh/runtime';
import Papa from 'papaparse';
import type { Batch } from './batches.ts';
import type { Row } from './rows.ts';

const MAX_SHOWN = 10;
const MAX_QUOTED_BYTES = 2000;

const quote = ({ raw }: Row) =>
  Buffer.from(raw.slice(0, MAX_QUOTED_BYTES), 'latin1').toString().replaceAll('\0', '\\0').trimEnd();

/** Counts the rows, and writes those that were not simply taken to a CSV at `path`. */
export async function openReport(path: string) {
  // It quotes tokens and addresses.
  const file = await open(path, 'w', 0o600).catch((error: Error) => {
    throw new ConfigError(`Could not write the report: ${error.message}. Name another place with --report.`);
  });
  const write = (rows: unknown[][]) =>
    file.writeFile(`${Papa.unparse(rows, { escapeFormulae: NEEDS_GUARD })}\r\n`);
  await write([['line', 'outcome', 'reason', 'row']]);

  const counts = { created: 0, updated: 0, unchanged: 0, duplicate: 0, held_back: 0, skipped: 0, refused: 0 };
  const firstRefusals: string[] = [];
  const hasNotes = () => counts.duplicate + counts.held_back + counts.skipped + counts.refused > 0;

  return {
    counts,
    firstRefusals,
    hasNotes,

    async add(batch: Batch, answer: ImportAnswer): Promise<void> {
      for (const outcome of ['created', 'updated', 'unchanged'] as const) counts[outcome] += answer[outcome];
      const notes: (Omit<ImportNote, 'index'> & { row: Row })[] = [
        ...answer.notes.map((note) => ({ ...note, row: batch.sent[note.index] as Row })),
        ...batch.unreadable.map((row) => ({ row, outcome: 'refused' as const, reason: row.problem })),
      ].sort((a, b) => a.row.line - b.row.line);
      for (const { row, outcome, reason } of notes) {
        // A reason can quote the file, whose control characters are not for the terminal.
        if (++counts[outcome] <= MAX_SHOWN && outcome === 'refused')
          firstRefusals.push(`line ${row.line}: ${reason.replace(/\p{Cc}/gu, ' ')}`);
      }
      if (notes.length > 0)
        await write(notes.map(({ row, outcome, reason }) => [row.line, outcome, reason, quote(row)]));
    },

    async close(): Promise<void> {
      // The path may be /dev/null.
      const isFile = (await lstat(path)).isFile();
      await file.close();
      if (isFile && !hasNotes()) await rm(path);
    },
  };
}

export type Report = Awaited<ReturnType<typeof openReport>>;
