import { hash } from 'node:crypto';

/** A whole number from `least` to `most`. */
export type Random = (least: number, most: number) => number;

/** Each name has a sequence of its own, so a fault that is run alone makes the same choices. */
export function seeded(seed: number, name: string): Random {
  let drawn = 0;
  return (least, most) =>
    least + (hash('sha256', `${seed} ${name} ${drawn++}`, 'buffer').readUInt32BE() % (most - least + 1));
}
