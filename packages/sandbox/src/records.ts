import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { inScope, type Scope } from './scope.ts';

/** The latest requests, up to a size. */
export class History<Entry extends Scope> {
  #entries = new LRUCache<number, Entry>({ maxSize: 64 * 2 ** 20 });
  #added = 0;

  add(entry: Entry, bodyBytes: number): void {
    // The constant stands for the headers and the entry itself.
    this.#entries.set(this.#added++, entry, { size: bodyBytes + 1000 });
  }

  /** Oldest first. */
  find(scope: Scope): Entry[] {
    return [...this.#entries.values()].filter((entry) => inScope(scope, entry)).reverse();
  }
}

const MAX_MEMBERS = 2_000_000;
const MAX_GROUPS = 100_000;

interface Group<Counts> {
  counts: Counts;
  members: Set<string>;
}

/** Exact counts per group, which outlast the history. Past its limits it forgets the oldest groups whole. */
export class Ledger<Counts> {
  #groups = new Map<string, Group<Counts>>();
  #members = 0;
  #emptyCounts: () => Counts;

  constructor(emptyCounts: () => Counts) {
    this.#emptyCounts = emptyCounts;
  }

  read(key: string): Counts {
    return this.#groups.get(key)?.counts ?? this.#emptyCounts();
  }

  /** The group's counts, to be changed in place. */
  open(key: string): Counts {
    return this.#group(key).counts;
  }

  /** Tells whether `member` is new to the group. */
  admit(key: string, member: string): boolean {
    const { members } = this.#group(key);
    const digest = hash('sha1', member, 'binary');
    if (members.has(digest)) return false;
    members.add(digest);
    this.#members++;
    return true;
  }

  #group(key: string): Group<Counts> {
    while (this.#members > MAX_MEMBERS || this.#groups.size > MAX_GROUPS) {
      const [oldestKey, oldest] = this.#groups.entries().next().value!;
      this.#members -= oldest.members.size;
      this.#groups.delete(oldestKey);
    }
    let group = this.#groups.get(key);
    if (!group) this.#groups.set(key, (group = { counts: this.#emptyCounts(), members: new Set() }));
    return group;
  }
}
