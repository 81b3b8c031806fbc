import { weightOf } from '../src/weight.ts';

const english = { contents: { en: 'Hi' } };
const translated = { contents: { en: 'Hi', de: 'Hallo', fr: 'Salut' } };

test.each([
  ['one language', english, 0],
  ['translations', translated, 3],
  ['variants with their own translations', { variants: [translated, translated] }, 6],
  ['variants that share translations', { ...translated, variants: [{ url: 'a:' }, { url: 'b:' }] }, 6],
  ['variants that replace the translations', { ...translated, variants: [english, english] }, 0],
])('content with %s weighs its size and the languages that are checked', (_, content, languages) => {
  expect(weightOf(content)).toBe(JSON.stringify(content).length + 250 * languages);
});
