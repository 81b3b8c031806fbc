import { afterAttempt, afterStart, closedBreaker, probeInMs, resumeBreaker } from '../src/breaker.ts';

const failure = { delivered: false, probe: false };
const success = { delivered: true, probe: false };
const after = (attempts, breaker = closedBreaker) =>
  attempts.reduce((state, attempt) => afterAttempt(afterStart(state), attempt), breaker);
const failures = (count) => Array(count).fill(failure);

test('it opens at the twentieth failure in a row, and a success starts the count again', () => {
  expect(after(failures(19)).state).toBe('closed');
  expect(after(failures(20)).state).toBe('open');
  expect(after([...failures(19), success, ...failures(19)]).state).toBe('closed');
  expect(after([...failures(25), success])).toEqual(closedBreaker);
});

test('an open breaker resumes for one probe, whichever store remembers that it is open', () => {
  expect(resumeBreaker({ failures: 19, probes: 0 }, false).state).toBe('closed');
  expect(resumeBreaker({ failures: 20, probes: 0 }, false).state).toBe('half_open');
  const withoutCounts = resumeBreaker(closedBreaker, true);
  expect([withoutCounts.state, afterStart(withoutCounts).state]).toEqual(['half_open', 'open']);
  expect(after([{ ...failure, probe: true }], withoutCounts)).toMatchObject({ state: 'open', probes: 1 });
  expect(after([{ ...success, probe: true }], withoutCounts)).toEqual(closedBreaker);
});

test('the wait for a probe doubles from 10 s to 15 minutes, or is a longer Retry-After of up to an hour', () => {
  const seconds = (fields, random = 0) => probeInMs({ ...after(failures(20)), ...fields }, random) / 1000;
  expect([0, 1, 2, 5000].map((probes) => seconds({ probes }))).toEqual([10, 20, 40, 900]);
  expect([0, 5000].map((probes) => seconds({ probes }, 1))).toEqual([12.5, 1125]);
  expect([1000, 60_000, 1e9].map((retryAfterMs) => seconds({ retryAfterMs }))).toEqual([10, 60, 3600]);
  expect(seconds({ state: 'half_open' })).toBe(0);
  expect(probeInMs(after(failures(19)), 0)).toBeNull();
});
