import fc from 'fast-check';
import { parseTime, parseTimeOfDay } from '../src/time.ts';

test.each([
  '2027-09-24T14:00:00-07:00',
  '2027-09-24T21:00:00.000Z',
  '2027-09-24T21:00:00',
  '2027-09-24T23:00:00 02:00',
  '2027-09-24 21:00:00',
  '2027-09-24 21:00',
  '2027-09-24 21:00:00 UTC',
  '2027-09-24 21:00:00.000000',
  '2027-09-24 14:00:00-07',
  '2027-09-24 14:00:00 GMT-0700',
  '2027-09-25 02:30:00 +05:30',
  '2027-09-24 17:30:00 GMT-0330',
  'Fri Sep 24 2027 14:00:00 GMT-0700 (Pacific Daylight Time)',
  'Fri, 24 Sep 2027 21:00:00 GMT',
  'Sept 24 2027 14:00:00 GMT-0700',
  'September 24th 2027, 2:00:00 pm UTC-07:00',
  'september 24 2027 9:00PM',
  '1821819600',
  1_821_819_600,
])('%s is read as the same moment', (spelling) => {
  expect(parseTime(spelling)?.toISOString()).toBe('2027-09-24T21:00:00.000Z');
});

test.each([
  'tomorrow',
  '',
  '2027-02-30 10:00',
  '09/10/2027 10:00',
  '2027-09-24 14:00:00 PDT',
  '2027',
  '1821819600000',
])('%p is refused, not guessed', (spelling) => expect(parseTime(spelling)).toBeUndefined());

test("JavaScript's own spellings of any date read back", () => {
  const date = fc.integer({ min: 1e9, max: 4e9 }).map((seconds) => new Date(seconds * 1000));
  fc.assert(
    fc.property(date, (each) => {
      for (const text of [each.toISOString(), each.toString(), each.toUTCString()])
        expect(parseTime(text)).toEqual(each);
    }),
    { seed: 1 },
  );
});

test.each([
  ['9:00AM', 32_400],
  ['12:05 am', 300],
  ['12:00PM', 43_200],
  ['21:45', 78_300],
  ['9:45:30', 35_130],
  ['24:00', undefined],
  ['13:00PM', undefined],
  ['9', undefined],
])('the time of day %s', (text, seconds) => expect(parseTimeOfDay(text)).toBe(seconds));
