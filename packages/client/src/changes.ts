interface Row {
  id: string;
  updated_at: string;
}

type ReadPage<Changed> = (query: {
  updatedSince: string;
  offset: number;
}) => Promise<{ rows: Changed[]; limit: number }>;

/**
 * Walks a list in the order of last change. A row that changes meanwhile moves to the end and shifts every
 * offset behind it, so the walk goes by time, and uses the offset only among the rows of one instant.
 */
export async function* walkChanges<Changed extends Row>(readPage: ReadPage<Changed>, since: Date) {
  let updatedSince = since.toISOString();
  /** The last row read, and its offset among those of its instant. */
  let mark: { id: string; offset: number } | undefined;
  for (;;) {
    const { rows, limit } = await readPage({ updatedSince, offset: mark?.offset ?? 0 });
    if (mark && (rows[0]?.id !== mark.id || rows[0].updated_at !== updatedSince)) {
      // The rows of this instant have shifted, so they are read again.
      mark = undefined;
      continue;
    }
    yield* rows.slice(mark ? 1 : 0);

    const last = rows.at(-1);
    if (!last || rows.length < limit) return;
    const before = last.updated_at === updatedSince ? (mark?.offset ?? 0) : 0;
    const offset = before + rows.filter((row) => row.updated_at === last.updated_at).length - 1;
    mark = { id: last.id, offset };
    updatedSince = last.updated_at;
  }
}
