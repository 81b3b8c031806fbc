import fc from 'fast-check';
import { regroup } from '../src/batches.ts';
import { Capacity } from '../src/capacity.ts';

test('regrouping loses and repeats no event, and keeps batches within their limits', () => {
  const delivery = fc.record({
    tried: fc.boolean(),
    sizes: fc.array(fc.constantFrom(10, 200_000), { minLength: 1, maxLength: 2 }),
  });
  const holds = (specs, batchSize) => {
    const due = specs.map(({ tried, sizes }, index) => ({
      id: sizes.length > 1 ? `batch-${index}` : `${index}-0`,
      attempts: Number(tried),
      tried,
      batched: sizes.length > 1,
      events: sizes.map((size, place) => ({
        id: `${index}-${place}`,
        occurredAt: new Date(0),
        data: 'x'.repeat(size),
      })),
    }));
    const { deliveries, change = { removed: [], added: [] } } = regroup(due, batchSize);
    const eventIds = (list) => list.flatMap(({ events }) => events.map(({ id }) => id)).sort();
    expect(eventIds(deliveries)).toEqual(eventIds(due));
    const stored = [...due.filter(({ id }) => !change.removed.includes(id)), ...change.added];
    expect(stored.map(({ id }) => id)).toEqual(deliveries.map(({ id }) => id));
    for (const { events } of deliveries) {
      expect(events.length).toBeLessThanOrEqual(batchSize);
      expect(events.reduce((sum, { data }) => sum + data.length, 0)).toBeLessThan(512 * 1024);
    }
    for (const sent of due.filter(({ tried, events }) => tried && events.length <= batchSize))
      expect(deliveries).toContain(sent);
  };
  fc.assert(fc.property(fc.array(delivery), fc.integer({ min: 1, max: 5 }), holds), { seed: 1 });
});

test('however many endpoints hang, they hold a bounded number of requests and leave room for one that answers', () => {
  const capacity = new Capacity();
  const admitted = [];
  for (let index = 0; index < 100_000 && capacity.hasRoomFor('unknown'); index++) {
    capacity.assign(`hanging-${index}`, 'unproven');
    admitted.push(`hanging-${index}`);
  }
  expect(admitted.reduce((sum, id) => sum + capacity.maxWeightOf(id), 0)).toBeLessThanOrEqual(512);
  expect([capacity.hasRoomFor('failing'), capacity.hasRoomFor('healthy')]).toEqual([false, true]);
  capacity.assign('healthy', 'succeeding');
  expect(capacity.maxWeightOf('healthy')).toBeGreaterThanOrEqual(256);
});
