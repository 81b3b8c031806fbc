export interface Output {
  json?: boolean;
}

/** Names come from tenants, and a control character in one could drive the terminal. */
const plain = (value: unknown) => String(value).replace(/\p{Cc}/gu, '\uFFFD');

/** The answer itself with `--json`, and otherwise the rows, in columns. */
export function print({ json }: Output, answer: unknown, rows: unknown[][]): void {
  if (json) return console.log(JSON.stringify(answer, null, 2));
  const cells = rows.map((row) => row.map(plain));
  const width = (column: number) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0);
  const widths = (cells[0] ?? []).map((_, column) => width(column));
  for (const row of cells)
    console.log(
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    );
}
