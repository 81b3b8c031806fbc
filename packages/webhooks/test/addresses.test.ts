import { parseSettings } from '@pushmesh/runtime';
import fc from 'fast-check';
import { guardSettings, hostOf, isReachable } from '../src/addresses.ts';

const ranges = (text) =>
  parseSettings(guardSettings, { PUSHMESH_WEBHOOK_ALLOW_CIDRS: text }).PUSHMESH_WEBHOOK_ALLOW_CIDRS;

test.each(
  `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.0.9 169.254.1.1 172.16.0.1 172.31.255.255 192.0.0.8 192.0.2.1
   192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 2130706433 0x7f.1 017700000001 127.1
   [::] [::1] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::] [2001::1] [2001:db8::1] [fc00::1]
   [fd12::1] [fe80::1] [fec0::1] [ff02::1]`.split(/\s+/),
)('%s is not public', (host) => expect(isReachable(hostOf(new URL(`https://${host}`)), [])).toBe(false));

test.each(['93.184.216.34', '172.32.0.1', '100.128.0.1', '2606:2800:220:1::1'])('%s is public', (address) =>
  expect(isReachable(address, [])).toBe(true),
);

test('an allowed range opens exactly itself', () => {
  const allowed = ranges('10.1.0.0/16, fd00::/8');
  const addresses = ['10.1.255.1', '::ffff:10.1.0.1', 'fd00::5', '10.2.0.1', '127.0.0.1', 'fc00::5'];
  expect(addresses.map((address) => isReachable(address, allowed))).toEqual([
    true,
    true,
    true,
    false,
    false,
    false,
  ]);
});

test('an IPv4 address is judged the same when it is written as IPv6', () => {
  const same = (address) => isReachable(address, []) === isReachable(`::ffff:${address}`, []);
  fc.assert(fc.property(fc.ipV4(), same), { seed: 1, numRuns: 500 });
});

test.each(['10.0.0.0', '10/8', '10.0.0.0/33', 'intranet/8'])('the range %s stops the service', (text) =>
  expect(() => ranges(text)).toThrow('PUSHMESH_WEBHOOK_ALLOW_CIDRS'),
);
