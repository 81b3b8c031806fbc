import { stat } from 'node:fs/promises';
import { orderShownBy, splitDate, timeColumns, type DateOrder } from '@pushmesh/contracts';
import { readLines } from './lines.ts';
import { readTable } from './rows.ts';

/** A file with no date like 01/02/2024 this far down is not read twice. */
const SAMPLE_ROWS = 1000;

/** Each order that some date of the file has to be in, with the first such date. */
async function findOrders(chunks: AsyncGenerator<string[]>): Promise<Map<DateOrder, string>> {
  const { header, rows } = await readTable(chunks);
  const positions = timeColumns.map((column) => header.columns.indexOf(column));
  const found = new Map<DateOrder, string>();
  let [count, needsOrder] = [0, false];
  for await (const some of rows) {
    for (const row of some) {
      if (++count > SAMPLE_ROWS && !needsOrder) return found;
      if ('problem' in row) continue;
      for (const position of positions) {
        const date = splitDate(row.cells[position]?.normalize('NFKC').trim() ?? '');
        if (!date || date.first.length > 2) continue;
        needsOrder = true;
        const order = orderShownBy(date);
        if (order && !found.has(order))
          found.set(order, `line ${row.line} has ${[date.first, date.second, date.third].join(date.mark)}`);
      }
    }
  }
  return found;
}

/** The order that the file's dates show, if they agree. It says what it found. */
export async function inferDateOrder(path: string): Promise<DateOrder | undefined> {
  // A pipe can be read only once.
  if (!(await stat(path)).isFile()) return undefined;
  const chunks = readLines(path, () => {});
  const [one, other] = await findOrders(chunks).finally(() => chunks.return(undefined));
  if (!one) return undefined;
  if (other) {
    console.error(`The dates are in two orders (${one[1]}, ${other[1]}), so any that fits both is refused.`);
    return undefined;
  }
  console.error(`Dates are read with the ${one[0] === 'dmy' ? 'day' : 'month'} first, as ${one[1]}.`);
  return one[0];
}
