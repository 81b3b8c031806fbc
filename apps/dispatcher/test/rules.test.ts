import fc from 'fast-check';
import { quotaOf } from '@pushmesh/providers';
import { newHealth, observe, summarizeHealth } from '../src/sending/health.ts';
import { judge } from '../src/sending/judge.ts';
import { book } from '../src/sending/pacing.ts';
import { createWindow } from '../src/sending/window.ts';

describe('judging answers', () => {
  const context = {
    proven: true,
    widespread: false,
    attempt: 1,
    onlyAttempt: false,
    holdMs: 10_000,
    random: 0,
  };

  test('while refusals are widespread, only an unmistakable answer drops a token', () => {
    const statusOf = (outcome) => judge({ reason: 'x', ...outcome }, { ...context, widespread: true }).status;
    expect(
      [{ kind: 'dead' }, { kind: 'dead', doubtful: true }, { kind: 'suspect' }, { kind: 'mismatch' }].map(
        statusOf,
      ),
    ).toEqual(['failed', 'errored', 'errored', 'retry']);
  });

  test('a retry waits at least as long as asked, and longer with each attempt', () => {
    const random = fc.double({ min: 0, max: 1, noNaN: true });
    fc.assert(
      fc.property(
        fc.nat(3_600_000),
        fc.integer({ min: 1, max: 2000 }),
        random,
        (afterMs, attempt, random) => {
          const delayAt = (attempt) =>
            judge({ kind: 'retry', reason: 'x', afterMs }, { ...context, attempt, random }).delayMs;
          expect(delayAt(attempt)).toBeGreaterThanOrEqual(Math.max(afterMs, 1000));
          expect(delayAt(attempt + 1)).toBeGreaterThanOrEqual(delayAt(attempt));
          expect(delayAt(attempt)).toBeLessThanOrEqual(Math.max(afterMs, 900_000) * 1.25 + 100);
        },
      ),
      { seed: 1 },
    );
  });

  test('widespread is 100 distinct tokens and no success, within five minutes', () => {
    const health = newHealth();
    const doubt = (seq, at) => observe(health, seq, { kind: 'suspect', reason: 'x' }, at);
    for (let count = 0; count < 500; count++) doubt(count % 99, 0);
    expect(summarizeHealth(health, 1).widespread).toBe(false);
    doubt(99, 0);
    expect([summarizeHealth(health, 1), summarizeHealth(health, 300_001)]).toMatchObject([
      { widespread: true, proven: false },
      { widespread: false },
    ]);
    observe(health, 1, { kind: 'accepted' }, 2);
    expect([summarizeHealth(health, 3), summarizeHealth(health, 86_400_003).proven]).toEqual([
      { widespread: false, proven: true },
      false,
    ]);
  });
});

test("FCM's pace climbs for a minute, stays under the quota, and starts low again after a rest", () => {
  const quota = quotaOf({ id: 'app', sandbox: true, fcmMaxPerSecond: 10_000 }, 'fcm');
  let pace = { freeInMs: 0, warmSeconds: 0 };
  const perSecond = [];
  while (pace.freeInMs < 120_000) {
    const second = Math.floor(pace.freeInMs / 1000);
    perSecond[second] = (perSecond[second] ?? 0) + 100;
    pace = book(pace, 100, quota);
  }
  expect(perSecond[0]).toBeLessThan(500);
  expect(perSecond[30]).toBeLessThan(5000);
  expect(perSecond[90]).toBeGreaterThan(8800);
  expect(Math.max(...perSecond)).toBeLessThan(9200);
  expect(book({ ...pace, freeInMs: -60_000 }, 100, quota)).toEqual(
    book({ freeInMs: 0, warmSeconds: 0 }, 100, quota),
  );
});

test('campaigns never fill the window, so a small send always finds room', async () => {
  const campaign = fc.record({
    appId: fc.constantFrom('a', 'b', 'c'),
    provider: fc.constantFrom('apns', 'fcm'),
    bulk: fc.constant(true),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(campaign, { maxLength: 40, size: 'max' }), async (sources) => {
      const window = createWindow();
      let taken = 0;
      for (const source of [...sources, { appId: 'a', provider: 'apns', bulk: false }])
        void window.take(source, 500).then(() => (taken += source.bulk ? 500 : 1));
      await Promise.resolve();
      expect(taken % 500).toBe(1);
      expect(taken).toBeLessThanOrEqual(4501);
    }),
    {
      seed: 1,
      examples: [
        [
          [
            ...Array(7).fill({ appId: 'b', provider: 'apns', bulk: true }),
            ...Array(7).fill({ appId: 'c', provider: 'apns', bulk: true }),
          ],
        ],
      ],
    },
  );
});

test.each([true, false])('two stalled apps leave room for a third (bulk: %s)', async (bulk) => {
  const window = createWindow();
  const admitted = new Set();
  for (const appId of ['a', 'b', 'c']) {
    for (let count = 0; count < 10; count++)
      void window.take({ appId, provider: 'apns', bulk }, 500).then(() => admitted.add(appId));
  }
  await Promise.resolve();
  expect([...admitted]).toEqual(['a', 'b', 'c']);
});
