import { eligibilityFor } from '../src/eligibility.ts';
import { nextLocalTime } from '../src/local-time.ts';

describe('local time', () => {
  test.each([
    ['2027-03-13T15:00:00Z', '09:00', 'America/New_York', '2027-03-14T13:00:00Z'],
    ['2027-11-06T15:00:00Z', '09:00', 'America/New_York', '2027-11-07T14:00:00Z'],
    ['2027-03-14T05:00:00Z', '02:30', 'America/New_York', '2027-03-14T07:30:00Z'],
    ['2027-06-01T00:00:00Z', '09:00', 'Asia/Kathmandu', '2027-06-01T03:15:00Z'],
    ['2027-06-01T08:00:20Z', '09:00', null, '2027-06-01T08:00:20Z'],
    ['2027-06-01T08:05:00Z', '09:00', null, '2027-06-02T08:00:00Z'],
  ])('from %s, %s in %s is %s', (start, time, timezoneId, due) => {
    expect(nextLocalTime(new Date(start), `${time}:00`, { timezoneId, timezone: 3600 })).toEqual(
      new Date(due),
    );
  });
});

test('the first rule that objects decides, and the cap is asked last', () => {
  const sendAfter = new Date('2027-06-01T00:00:00Z');
  const nine = new Date('2027-06-01T09:00:00Z');
  const options = { ttl: 60, delivery_time_of_day: '09:00:00' };
  const facts = {
    canceled: true,
    mismatch: 'only_if',
    unreachable: 'opted_out',
    userChanged: true,
    now: sendAfter,
    cap: 'reached',
  };
  const verdict = () =>
    eligibilityFor({ now: facts.now ?? nine, canceled: facts.canceled, sendAfter, options })(facts);

  const verdicts = Object.keys(facts).map((fact) => {
    const before = verdict();
    delete facts[fact];
    return before;
  });
  expect([...verdicts, verdict()]).toEqual([
    { action: 'skip', reason: 'cancelled' },
    { action: 'skip', reason: 'only_if' },
    { action: 'skip', reason: 'opted_out' },
    { action: 'skip', reason: 'user_changed' },
    { action: 'wait', reason: 'local_time', until: nine },
    { action: 'skip', reason: 'capped' },
    { action: 'send' },
  ]);
});
