import { closedBreaker, resumeBreaker } from '@pushmesh/webhooks';
import { Limiter } from '../src/limiter.ts';

const attempt = (outcome, probe = false) => ({ view: { outcome, probe } });

function send(limiter, outcome) {
  limiter.started(1, null, 0);
  limiter.finished(1, attempt(outcome));
}

test('until a request succeeds, no more start than would open the breaker', () => {
  const limiter = new Limiter(0, closedBreaker);
  expect(limiter.room(64, 512)).toBe(20);
  send(limiter, 'refused');
  expect(limiter.room(64, 512)).toBe(19);
  send(limiter, 'delivered');
  expect(limiter.room(64, 512)).toBe(64);
});

test('requests in flight use up the cap by their number, and the budget by their weight', () => {
  const limiter = new Limiter(0, closedBreaker);
  limiter.started(8, null, 0);
  expect([limiter.room(3, 512), limiter.room(64, 10), limiter.room(64, 4)]).toEqual([2, 2, 0]);
});

test('an open breaker lets one probe through, and then makes the next sender wait', () => {
  const limiter = new Limiter(3, resumeBreaker(closedBreaker, true));
  expect(limiter.room(64, 512)).toBe(1);
  limiter.started(1, null, 0);
  expect(limiter.room(64, 512)).toBe(0);
  limiter.finished(1, attempt('timeout', true));
  expect(limiter.room(64, 512)).toBe(0);
  expect(limiter.waits(0, 0)).toEqual({ version: 3, pauseMs: 0, probeInMs: 20_000 });
});

test('the rate makes up for a late timer, but not for an idle spell', () => {
  const limiter = new Limiter(0, closedBreaker);
  const nextAfterStartAt = (now) => {
    limiter.started(1, 10, now);
    return limiter.nextStartAt;
  };
  expect([1000, 1104, 5000].map(nextAfterStartAt)).toEqual([1100, 1200, 5100]);
  expect(limiter.waits(5040, 0)).toEqual({ version: 0, pauseMs: 60, probeInMs: null });
});

test('a new version inherits the requests in flight only at the same URL, and never their failures', () => {
  const old = new Limiter(0, closedBreaker);
  old.started(1, null, 0);
  const [same, moved] = [old.forVersion(1, true), old.forVersion(1, false)];
  expect([same.room(2, 512), moved.room(2, 512)]).toEqual([1, 2]);
  old.finished(1, attempt('refused'));
  expect([same.room(2, 512), same.breaker]).toEqual([2, closedBreaker]);
});
