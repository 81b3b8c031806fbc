import { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { Webhook } from 'standardwebhooks';
import { verifyWebhook } from '../src/index.ts';

const now = new Date('2027-01-02T03:04:05Z');
const formats = ['standard', 'mosaqo', 'pushmesh'];
const secretOf = (name) => `whsec_${Buffer.from(name.padEnd(32, '.')).toString('base64')}`;
const secret = secretOf('current');
const event = { id: 'evt_1', type: 'order.paid', data: { note: 'ação 🎉' } };

/** Signed by the formats' own recipes, and by the Standard Webhooks library. */
function signed(format, { body = JSON.stringify(event), at = now, key = secret } = {}) {
  const time = at.getTime() / 1000;
  const hex = (text) => createHmac('sha256', key).update(text).digest('hex');
  const timed = `t=${time},v1=${hex(`${time}.${body}`)}`;
  const headers = {
    standard: {
      'webhook-id': 'evt_1',
      'webhook-timestamp': `${time}`,
      'webhook-signature': new Webhook(key).sign('evt_1', at, body),
    },
    mosaqo: { 'X-Mosaqo-Delivery': 'evt_1', 'X-Mosaqo-Signature': timed, 'X-Mosaqo-Signature-V0': hex(body) },
    pushmesh: {
      'X-PM-Entrega-Id': 'evt_1',
      'X-PM-Signature': timed,
      'X-PM-Assinatura': `sha256=${hex(body)}`,
    },
  }[format];
  return { format, secret, now, headers, body: Buffer.from(body) };
}

function outcome(options) {
  try {
    return verifyWebhook(options) && 'verified';
  } catch (error) {
    return error.code ?? `${error.name}: ${error.message}`;
  }
}

describe.each(formats)('%s', (format) => {
  test('a genuine webhook gives its event, from any form of bytes and headers', async () => {
    const { body, headers, ...rest } = signed(format);
    for (const bytes of [
      body,
      body.toString(),
      new Uint8Array(body),
      await new Response(body).arrayBuffer(),
    ]) {
      for (const given of [headers, new Headers(headers)]) {
        expect(verifyWebhook({ ...rest, body: bytes, headers: given })).toEqual({
          id: 'evt_1',
          signedAt: now,
          events: [event],
        });
      }
    }
  });

  test('a change to any byte of the body is refused', () => {
    const request = signed(format);
    for (const index of request.body.keys()) {
      const body = Buffer.from(request.body);
      body[index] ^= 1;
      expect(outcome({ ...request, body })).toBe('wrong_signature');
    }
  });

  test('a signed header that is missing or changed is refused, whatever the untimed signature says', () => {
    const request = signed(format);
    const names = Object.keys(request.headers).filter((name) => !/V0|Assinatura|Entrega/.test(name));
    const edit = [fc.constantFrom(...names), fc.nat(), fc.nat(3), fc.stringMatching(/^[!-+\--~é]{0,3}$/)];
    fc.assert(
      fc.property(...edit, (name, at, removed, added) => {
        const value = request.headers[name];
        const changed =
          value.slice(0, at % value.length) + added + value.slice((at % value.length) + removed);
        fc.pre(changed !== value);
        expect(outcome({ ...request, headers: { ...request.headers, [name]: changed } })).toMatch(
          /^(wrong_signature|\w+_header)$/,
        );
      }),
      { seed: 1, numRuns: 300 },
    );
    for (const name of names)
      expect(outcome({ ...request, headers: { ...request.headers, [name]: undefined } })).toBe(
        'missing_header',
      );
  });

  test('the window is 300 s either way', () => {
    const at = (seconds, more = {}) =>
      outcome({ ...signed(format, { at: new Date(now.getTime() + seconds * 1000) }), ...more });
    expect([at(-301), at(-300), at(300), at(301)]).toEqual([
      'outside_window',
      'verified',
      'verified',
      'outside_window',
    ]);
    expect([at(-301, { toleranceSeconds: 400 }), at(0, { toleranceSeconds: NaN })]).toEqual([
      'verified',
      'outside_window',
    ]);
  });

  test('during a rotation either secret is enough, and no other', () => {
    const by = (name) =>
      outcome({ ...signed(format, { key: secretOf(name) }), secret: [secretOf('old'), secret] });
    expect(['old', 'current', 'other'].map(by)).toEqual(['verified', 'verified', 'wrong_signature']);
  });

  test("a receiver's own mistakes are named, and never verify", () => {
    for (const empty of ['', undefined, [], [secret, undefined]])
      expect(outcome({ ...signed(format), secret: empty })).toBe('TypeError: secret is empty');
    expect(outcome({ ...signed(format), body: event })).toMatch(/^TypeError: body must be the raw bytes/);
  });
});

test("the Standard Webhooks project's own example verifies", () => {
  const headers = {
    'webhook-id': 'msg_p5jXN8AQM9LWM0D4loKWxJek',
    'webhook-timestamp': '1614265330',
    'webhook-signature': 'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
  };
  const example = { body: '{"test": 2432232314}', secret: 'whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw' };
  expect(outcome({ format: 'standard', headers, ...example, now: new Date(1614265330_000) })).toBe(
    'verified',
  );
});

test('a batch gives all its events, and one of several signatures is enough', () => {
  const body = JSON.stringify([event, { ...event, id: 'evt_2' }]);
  const [old, request] = [signed('standard', { body, key: secretOf('old') }), signed('standard', { body })];
  request.headers['webhook-signature'] =
    `v2,x ${old.headers['webhook-signature']} ${request.headers['webhook-signature']}`;
  expect(verifyWebhook(request).events.map(({ id }) => id)).toEqual(['evt_1', 'evt_2']);
});
