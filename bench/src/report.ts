import { cpus, totalmem } from 'node:os';
import manifest from '../package.json' with { type: 'json' };
import type { Peer, Row } from './rows/row.ts';

export interface Result {
  row: Row;
  size: number;
  /** Medians. */
  ours: number;
  peers: (Peer & { figure: number })[];
  peaks: Record<string, number>;
}

export const figureText = (value: number, unit: Row['unit']) =>
  value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 1 : 0 }) +
  (unit === '/s' ? unit : ` ${unit}`);

const ratioText = (ratio: number) => `${Number(ratio.toFixed(2))}×`;

function limitCells(
  { unit }: Row,
  value: number,
  { floor, goal }: Pick<Peer, 'floor' | 'goal'>,
  text: (limit: number) => string,
) {
  const meets = (limit: number) => (unit === '/s' ? value >= limit : value <= limit);
  return [floor, goal].map((limit) =>
    limit === undefined
      ? ''
      : `${unit === '/s' ? '≥' : '≤'} ${text(limit)} ${meets(limit) ? 'met' : 'MISSED'}`,
  );
}

function linesOf({ row, size, ours, peers }: Result): string[][] {
  const text = (value: number) => figureText(value, row.unit);
  const lines = peers.map((peer) => {
    const ratio = ours / peer.figure;
    return [peer.name, text(peer.figure), ratioText(ratio), ...limitCells(row, ratio, peer, ratioText)];
  });
  if (row.floor) lines.push(['', '', '', ...limitCells(row, ours, row, text)]);
  const first = [row.name, size.toLocaleString('en'), text(ours)];
  return lines.map((cells, index) => [...(index === 0 ? first : ['', '', '']), ...cells]);
}

function markdownTable(head: string[], lines: string[][]): string {
  const widths = head.map((_, column) => Math.max(...[head, ...lines].map((cells) => cells[column]!.length)));
  return [head, widths.map((width) => '-'.repeat(width)), ...lines]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`)
    .join('\n');
}

export function report(results: Result[], runs: number): string {
  const services = [...new Set(results.flatMap(({ peaks }) => Object.keys(peaks)))];
  const memory = results
    .filter(({ peaks }) => Object.keys(peaks).length > 0)
    .map(({ row, peaks }) => [row.name, ...services.map((name) => peaks[name]?.toFixed(0) ?? '')]);
  const libraries = Object.entries(manifest.dependencies).map(([name, version]) => `${name} ${version}`);
  return [
    markdownTable(
      ['Row', 'Size', 'pushmesh', 'Peer', 'Its figure', 'Ratio', 'Floor', 'Goal'],
      results.flatMap(linesOf),
    ),
    ...(memory.length > 0 ? [markdownTable(['Peak memory, MB', ...services], memory)] : []),
    `Median of ${runs}. ${cpus().length} cores (${process.arch}), ${Math.round(totalmem() / 2 ** 30)} GB, ` +
      `Node ${process.versions.node}, ${libraries.join(', ')}.`,
  ].join('\n\n');
}
