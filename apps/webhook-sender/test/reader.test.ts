import { Reader } from '../src/reader.ts';

/** A reader whose queue gives pages of these sizes. `starts` holds where each read began. */
function readerOf(sizes, { batchSize = 1, regrouped = true } = {}) {
  const starts = [];
  const delivery = (_, index) => ({
    id: `${index}`,
    tried: false,
    batched: false,
    events: [{ id: `${index}` }],
  });
  const reader = new Reader({
    readDue: async ({ from }) => ({
      endpoint: { batchSize },
      deliveries: Array.from({ length: sizes[starts.push(from) - 1] }, delivery),
      from: `page ${starts.length}`,
    }),
    regroup: async () => regrouped,
  });
  return { reader, starts };
}

test('a full page is followed from where it began, and a short one from the start', async () => {
  const { reader, starts } = readerOf([2, 2, 1, 0]);
  for (let count = 0; count < 4; count++) await reader.readDue(2, [], 0);
  expect(starts).toEqual([undefined, 'page 1', 'page 2', undefined]);
});

test('only an empty page that was read from the start proves that nothing is due', async () => {
  const { reader } = readerOf([2, 0, 0]);
  await reader.readDue(2, [], 0);
  await reader.readDue(2, [], 0);
  expect(reader.mayHaveMore).toBe(true);
  await reader.readDue(2, [], 0);
  expect(reader.mayHaveMore).toBe(false);
});

test('in a long backlog it goes back every five seconds for what committed late', async () => {
  const { reader, starts } = readerOf([2, 2, 2, 2]);
  for (const now of [0, 4999, 5000, 5001]) await reader.readDue(2, [], now);
  expect(starts).toEqual([undefined, 'page 1', undefined, 'page 3']);
});

test('a batch is given out only once it is stored', async () => {
  const stored = readerOf([3], { batchSize: 2 }).reader;
  expect((await stored.readDue(9, [], 0)).deliveries.map(({ events }) => events.length)).toEqual([2, 1]);
  const refused = readerOf([3], { batchSize: 2, regrouped: false }).reader;
  expect([(await refused.readDue(9, [], 0)).deliveries, refused.mayHaveMore]).toEqual([[], true]);
});
