import { figureText, type Result } from './report.ts';

const [WIDTH, LEFT, LONGEST_BAR, BAR, GAP] = [800, 140, 440, 17, 12];

/** An SVG of the rates: a bar for pushmesh and one for each peer, all to one scale. */
export function chart(results: Result[]): string {
  const groups = results
    .filter(({ row }) => row.unit === '/s')
    .map(({ row, ours, peers }) => ({
      name: row.name,
      bars: [{ name: 'pushmesh', figure: ours }, ...peers],
    }));
  const highest = Math.max(...groups.flatMap(({ bars }) => bars.map(({ figure }) => figure)));
  const shapes: string[] = [];
  let y = GAP;
  for (const group of groups) {
    shapes.push(`<text x="${LEFT - 10}" y="${y + 12}" text-anchor="end">${group.name}</text>`);
    for (const [index, { name, figure }] of group.bars.entries()) {
      const width = Math.round((LONGEST_BAR * figure) / highest);
      shapes.push(
        `<rect x="${LEFT}" y="${y}" width="${width}" height="${BAR - 2}" fill="${index === 0 ? '#4f46e5' : '#9ca3af'}"/>` +
          `<text x="${LEFT + width + 6}" y="${y + 12}">${figureText(figure, '/s')} ${name}</text>`,
      );
      y += BAR;
    }
    y += GAP;
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y}" font-family="sans-serif" font-size="13" fill="#222">`,
    '<title>Items a second: pushmesh beside each peer</title>',
    `<rect width="${WIDTH}" height="${y}" fill="#fff"/>`,
    ...shapes,
    '</svg>\n',
  ].join('\n');
}
