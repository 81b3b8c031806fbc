import fc from 'fast-check';
import { Webhook } from 'standardwebhooks';
import { maxAgeSeconds, retryInMs } from '../src/retries.ts';
import { rotated, signingSecrets } from '../src/rotation.ts';
import { newSecret, signedHeaders } from '../src/signing.ts';

const HOUR_MS = 3_600_000;

test('the standardwebhooks package verifies any body', () => {
  const secret = newSecret('standard');
  const verifies = (value) => {
    const body = JSON.stringify(value);
    const headers = signedHeaders(
      { format: 'standard', secrets: [secret] },
      { id: 'id', type: 'a', body },
      new Date(),
    );
    expect(JSON.stringify(new Webhook(secret).verify(body, headers))).toBe(body);
  };
  fc.assert(fc.property(fc.jsonValue({ stringUnit: 'binary' }), verifies), { seed: 1 });
});

test("the operator's waits replace those of every format, and the age limit leaves room for them", () => {
  const waitsOf = (policy) => [1, 2, 3].map((attempts) => retryInMs({ waits: [7, 0], ...policy }, attempts));
  expect(waitsOf({ format: 'mosaqo', maxAttempts: 6 })).toEqual([7000, 0, null]);
  expect(waitsOf({ format: 'standard', maxAttempts: 2 })).toEqual([7000, null, null]);
  expect(maxAgeSeconds([7, 0])).toBe(86_400);
  expect(maxAgeSeconds([86_400, 86_400])).toBeGreaterThan(2 * 86_400);
});

test('Retry-After lengthens a wait and never shortens one', () => {
  const policy = { format: 'mosaqo', maxAttempts: 6 };
  expect([1000, 90_000].map((retryAfterMs) => retryInMs(policy, 1, retryAfterMs))).toEqual([60_000, 90_000]);
});

test('a second rotation shortens no overlap, and lengthens none', () => {
  const signing = (format, hours) => {
    const once = rotated(format, [{ sealed: 'a' }], { sealed: 'b' }, 0);
    const twice = rotated(format, once, { sealed: 'c' }, 10 * HOUR_MS);
    return signingSecrets(format, twice, hours * HOUR_MS)
      .map(({ sealed }) => sealed)
      .join('');
  };
  expect([23, 25, 35].map((hours) => signing('standard', hours))).toEqual(['abc', 'bc', 'c']);
  expect([23, 25].map((hours) => signing('pushmesh', hours))).toEqual(['a', 'c']);
});
