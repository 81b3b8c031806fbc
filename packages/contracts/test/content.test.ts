import { content, encodeLink, pickLanguage } from '../src/index.ts';

const problemOf = (fields) => content.safeParse(fields).error?.issues[0].message;

test.each([
  ['zh-TW', 'en zh-Hans zh-Hant', 'zh-Hant'],
  ['zh_HK', 'en zh zh-Hant', 'zh-Hant'],
  ['zh-CN', 'en zh-Hant zh-Hans', 'zh-Hans'],
  ['zh', 'en zh-Hant zh-Hans', 'zh-Hans'],
  ['zh_HK_#Hans', 'en zh-Hant zh-Hans', 'zh-Hans'],
  ['zh-Hant-HK', 'en zh-CN zh-TW', 'zh-TW'],
  ['zh-Hant-TW', 'zh-Hant zh-TW', 'zh-TW'],
  ['zh-TW', 'en zh', 'zh'],
  ['zh-TW', 'zh-Hans en', 'en'],
  ['sr-ME', 'en sr-Cyrl sr-Latn', 'sr-Latn'],
  ['iw', 'en he', 'he'],
  ['he-IL', 'en iw', 'iw'],
  ['in_ID', 'en id', 'id'],
  ['no', 'en nb', 'nb'],
  ['tl', 'en fil', 'fil'],
  ['pt_BR.UTF-8', 'en pt pt-BR', 'pt-BR'],
  ['pt-PT', 'en pt-BR pt', 'pt'],
  ['pt-BR', 'en pt_br pt-BR', 'pt-BR'],
  ['pt', 'en pt-PT pt-BR', 'pt-BR'],
  ['es-MX', 'en es-ES es-419', 'es-419'],
  ['ja', 'de en-GB', 'en-GB'],
  ['constructor', 'de fr', 'de'],
  ['???', 'de en', 'en'],
  ['english', 'de English', 'English'],
  [null, 'de en', 'en'],
])('a device with %s and texts in %s gets %s', (language, tags, expected) => {
  const texts = Object.fromEntries(tags.split(' ').map((tag) => [tag, tag]));
  expect(pickLanguage(texts, language)).toBe(expected);
});

test.each(['Spanish', 'title', 'body', 'url', 'msg', 'jp', 'spa', 'en US', ''])(
  '%j is no language',
  (key) => {
    expect(problemOf({ contents: { en: 'Hi', [key]: 'Hi' } })).toMatch(/is not a language tag. A tag is/);
  },
);

test.each(['EN', 'pt_br', 'zh-Hant-TW', 'es-419', 'fil', 'iw', 'no', 'ckb'])('%j is a language', (key) => {
  expect(problemOf({ contents: { [key]: 'Hi' } })).toBeUndefined();
});

test.each([
  ['url', 'example.com/sale'],
  ['url', 'example.com:8080/sale'],
  ['url', 'example.com/{{ id }}'],
  ['app_url', 'https://'],
  ['app_url', 'https://exa mple.com'],
  ['web_url', 'myapp://sale'],
  ['big_picture', 'cdn.example.com/a.png'],
  ['chrome_web_icon', '//cdn.example.com/a.png'],
  ['ios_attachments', { image: 'www.example.com/a.png' }],
  ['buttons', [{ id: 'a', text: 'A', url: 'example.com' }]],
])('%s cannot be %j', (field, value) => {
  expect(problemOf({ [field]: value })).toMatch(/^must be a link/);
});

test.each([
  ['url', ''],
  ['url', 'tel:5551234'],
  ['url', 'com.example.app://sale'],
  ['url', '{{ link }}'],
  ['url', 'https://{{ shop }}.example.com/'],
  ['web_url', '/orders/{{ id }}'],
  ['large_icon', 'ic_launcher'],
  ['chrome_web_icon', 'data:image/png;base64,AA'],
])('%s can be %j', (field, value) => {
  expect(problemOf({ [field]: value })).toBeUndefined();
});

test.each([
  [' https://example.com/a b?q=x y\n', 'https://example.com/a%20b?q=x%20y'],
  ['https://example.com/a%20b c', 'https://example.com/a%20b%20c'],
  ['https://bücher.example/é|', 'https://xn--bcher-kva.example/%C3%A9%7C'],
  ['https://example.com/50% off?q=5%', 'https://example.com/50%25%20off?q=5%25'],
  ['myapp://find/red shoes', 'myapp://find/red%20shoes'],
  ['https://Example.com', 'https://Example.com'],
])('%j is sent as %s', (given, sent) => {
  expect(encodeLink(given)).toBe(sent);
});
