import fc from 'fast-check';
import { groupCommit } from '../src/db/group-commit.ts';

test('calls share statements, each gets its own answer, and a bad one fails alone', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.integer({ min: -2, max: 30 }), { minLength: 1, maxLength: 50 }),
      async (items) => {
        const committed = [];
        const commit = groupCommit(async (group) => {
          if (group.some((item) => item < 0)) throw new Error('bad row');
          committed.push(group);
          return group.map((item) => item * 2);
        });
        const answers = await Promise.all(items.map((item) => commit(item).catch((error) => error.message)));
        expect(answers).toEqual(items.map((item) => (item < 0 ? 'bad row' : item * 2)));
        expect(committed.flat()).toEqual(items.filter((item) => item >= 0));
        if (items.every((item) => item >= 0)) expect(committed).toHaveLength(1);
      },
    ),
    { seed: 1 },
  );
});
