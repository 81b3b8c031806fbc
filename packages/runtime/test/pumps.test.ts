import { createPumps } from '../src/pumps.ts';

test('a wake-up that comes while the pump runs is not lost, and several share one run', async () => {
  const runs = [];
  const secondRun = Promise.withResolvers();
  const pumps = createPumps({
    keyOf: (source) => source,
    onError: () => {},
    pump() {
      runs.push(Promise.withResolvers());
      if (runs.length === 2) secondRun.resolve();
      return runs.at(-1).promise;
    },
  });
  for (let count = 0; count < 3; count++) void pumps.wake('a');
  expect(runs).toHaveLength(1);
  runs[0].reject(new Error('a failed run does not end the pump'));
  await secondRun.promise;
  runs[1].resolve();
  await pumps.stop();
  void pumps.wake('a');
  expect(runs).toHaveLength(2);
});
