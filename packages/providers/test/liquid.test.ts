import { setImmediate as nextTurn } from 'node:timers/promises';
import { inTurns, personalize, Timeout } from '../src/index.ts';
import { ID } from './support.ts';

const envelope = { notificationId: ID, oneSignalPayload: false, priority: 'high', ttlSeconds: 60 };
const reader = (tags) => ({ id: 'device', language: null, externalUserId: 'ana', tags });
const custom_data = {
  order: { id: 7 },
  items: Array.from({ length: 100 }, (_, id) => ({ id, name: `Item ${id}`, price: 2 })),
};
const rendering = (en) => personalize({ contents: { en }, custom_data }, envelope);
const bodyOf = (en, tags = {}) => rendering(en)(reader(tags)).body;

test.each([
  ['Your {{ subscription }} subscription.', { subscription: 'Gold' }, 'Your Gold subscription.'],
  [
    '{{ subscription }} {{ subscription.id }} {{ subscription.size }}',
    { subscription: 'Gold' },
    'Gold device 4',
  ],
  ['{{ user }} is a user. {{ user["external_id"] }}', { user: 'Ana' }, 'Ana is a user. ana'],
  ['{{ message | default: "A message." }}', {}, 'A message.'],
  ['{{ size | default: "M" }}{{ first }}', {}, 'M'],
  ['{% assign user = message.custom_data.order %}{{ user.id }}{{ user.external_id }}', {}, '7'],
  [
    '[{{ user.tags }}{{ message.custom_data.order | upcase }}{{ message.custom_data.items | join: "" }}]',
    {},
    '[]',
  ],
  ['[{{ (1..2) | group_by: "x" }}]', {}, '[]'],
  ['{{ message.custom_data.order | json }}', {}, '{"id":7}'],
])('%s with %j', (text, tags, expected) => {
  expect(bodyOf(text, tags)).toBe(expected);
});

test.each([
  ['{{ message.custom_data.items | where: "id", 42 | map: "name" | first }}', /^Item 42$/],
  ['{{ message.custom_data.items | sort: "name" | map: "price" | sum }}', /^200$/],
  [
    '{% for item in message.custom_data.items %}{{ item.name | upcase }}{% unless forloop.last %}, {% endunless %}{% endfor %}',
    /^ITEM 0, .*ITEM 99$/,
  ],
  [
    '{% liquid\nfor i in (1..3)\necho i\nendfor %}{% tablerow i in (4..4) %}{{ i }}{% endtablerow %}',
    /^123<tr.*>4</,
  ],
  ['{{ 86400 | date: "%A %B %-d, %H:%M", "Asia/Tokyo" }}', /^Friday January 2, 09:00$/],
  ['{{ bio | replace: "x", "y" | truncate: 5 }}{% if bio contains "xx" %}!{% endif %}', /^yy...!$/],
])('ordinary work is within the budget: %s', (text, expected) => {
  expect(bodyOf(text, { bio: 'x'.repeat(8000) })).toMatch(expected);
});

const loop = (body) => `{% for i in (1..300) %}${body}{% endfor %}`;
const tags = {
  n: '100000',
  long: 'a'.repeat(30_000),
  gaps: `a${' '.repeat(30_000)}b`,
  format: '%c'.repeat(500),
};

test.each([
  ['an empty loop', '{% for i in (1..n) %}{% endfor %}'],
  ['nested loops', loop(loop(''))],
  ['table rows', '{% tablerow i in (1..9000) %}{% endtablerow %}'],
  ['a long condition', loop(`{% case i %}{% when ${'0,'.repeat(3000)}0 %}{% endcase %}`)],
  ['a long tag in a loop', loop('{{ long.size }}')],
  ['a filter that loops', '{% assign a = (1..3000) %}{{ a | find_exp: "x", "a contains 0" }}'],
  ['a list that holds itself', `{% assign a = (1..2) %}${'{% assign a = a | push: a %}'.repeat(60)}{{ a }}`],
  [
    'a text that doubles',
    `{% assign a = "x" %}${'{% capture a %}{{ a }}{{ a }}{% endcapture %}'.repeat(40)}`,
  ],
  ['a slow pattern', '{{ gaps | split: " " }}'],
  ['a slow search', '{{ long | remove_last: long }}'],
  ['a slow comparison', '{% if long contains long %}{% endif %}'],
  ['thousands of tags', '{{n}}'.repeat(3000)],
  ['a shuffle', '{{ long | sample }}'],
  ['dates', '{{ "now" | date: format }}'],
  ['padding', '{{ "now" | date: "%99999999d" }}'],
])('%s is stopped by its count of work, with no clock', (_, text) => {
  expect(() => bodyOf(text, tags)).toThrow('too much work');
});

test("all of a device's texts share one budget", () => {
  const text = { en: '{% for i in (1..2000) %}{% endfor %}x' };
  expect(personalize({ contents: text }, envelope)(reader({})).body).toBe('x');
  const all = personalize({ contents: text, headings: text, subtitle: text }, envelope);
  expect(() => all(reader({}))).toThrow('too much work');
});

test('a text that keeps overrunning still reaches those for whom it is little work', () => {
  const messageFor = rendering('{% for i in (1..n) %}{% endfor %}Hi');
  for (let count = 0; count < 20; count++) expect(() => messageFor(reader(tags))).toThrow('too much work');
  expect(messageFor(reader({ n: '10' })).body).toBe('Hi');
});

async function all(slices) {
  const results = [];
  for await (const slice of slices) results.push(...slice.map(({ result }) => result));
  return results;
}

test("an app's many costly texts leave turns to other apps and to the event loop", async () => {
  const order = [];
  const costly = () => {
    for (const until = performance.now() + 4; performance.now() < until;);
    order.push('noisy');
  };
  const noisy = Array.from({ length: 10 }, () => all(inTurns('noisy', [1, 2], costly)));
  await Promise.all([
    all(inTurns('quiet', [1], () => order.push('quiet'))),
    nextTurn().then(() => order.push('other work')),
    ...noisy,
  ]);
  expect(order.slice(0, 4)).toEqual(expect.arrayContaining(['quiet', 'other work']));
  expect(order).toHaveLength(22);
});

test('work that nothing counts is stopped by the clock, and costs only its item', async () => {
  const run = (item) => {
    while (item === 'endless');
    return item;
  };
  expect(await all(inTurns('app', ['a', 'endless', 'b'], run))).toEqual(['a', expect.any(Timeout), 'b']);
});

test('callers that share a slice each get their own results, errors and timeouts', async () => {
  const run = (item) => {
    while (item === 'endless');
    if (item === 'wrong') throw new RangeError(item);
    return item;
  };
  const many = Array.from({ length: 450 }, (_, index) => index);
  const callers = [['a'], ['wrong', 'b'], many, ['endless'], ['c', 'd']];
  expect(await Promise.all(callers.map((items) => all(inTurns('shared', items, run))))).toEqual([
    ['a'],
    [expect.any(RangeError), 'b'],
    many,
    [expect.any(Timeout)],
    ['c', 'd'],
  ]);
});

test('time in which the process gets no CPU does not count against an item', async () => {
  const pause = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150);
  expect(await all(inTurns('paused', [1], pause))).toEqual(['timed-out']);
});
