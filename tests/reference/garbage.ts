import { exampleOf, requestFor } from './walk.ts';

const syntax = `'";\\%_$1{{x}}{%<é🎉\r\n`;

/** Mostly values that a schema of the type lets through. No value is a host or an address. */
const garbageByType = {
  string: ({ maxLength = 300 }) => [
    '',
    syntax,
    '__proto__',
    '9'.repeat(Math.min(maxLength, 3000)),
    'a\0\ud800',
  ],
  number: () => [-1, 0.5, 1e308],
  integer: () => [-1],
  array: () => [[], [null], [[]]],
  object: () => [{}, { [syntax]: syntax }, JSON.parse('{"__proto__":{"a":1},"constructor":"x"}'), []],
  boolean: () => [true],
  null: () => [],
};

const choicesOf = (schema) => (schema.anyOf ?? schema.oneOf)?.flatMap(choicesOf) ?? [schema];

/** Garbage for the value itself, and then, in a value that is otherwise right, for each of its parts. */
function garbageFor(schema, known, right = exampleOf(schema, known)) {
  const values = choicesOf(schema).flatMap((choice) => {
    const types = [choice.type ?? ['string', 'object']].flat();
    const isClosed = choice.enum || choice.const !== undefined || choice.pattern;
    const own = isClosed ? [syntax] : types.flatMap((type) => garbageByType[type](choice));
    const fields = Object.entries(choice.properties ?? {}).flatMap(([name, field]) =>
      garbageFor(field, known, exampleOf(field, known, name)).map((value) => ({ ...right, [name]: value })),
    );
    const items = choice.items ? garbageFor(choice.items, known, right?.[0]).map((value) => [value]) : [];
    const isMap = !choice.properties && typeof choice.additionalProperties === 'object';
    const entries = isMap
      ? garbageFor(choice.additionalProperties, known).map((value) => ({ en: value }))
      : [];
    return [...own, ...fields, ...items, ...entries];
  });
  return [null, ...values, ...(schema.maximum === undefined ? [] : [schema.minimum, schema.maximum])];
}

const brokenBodies = [
  '{',
  '"text"',
  `{"a":${'['.repeat(5000)}${']'.repeat(5000)}}`,
  Buffer.from([0xff, 0xfe, 0x7b]),
];

/** The operation's request, spoiled in one place at a time. */
export function spoiledRequests(operation, tenant) {
  const right = requestFor(operation, tenant);
  const parameters = operation.parameters.flatMap(({ name, in: place, schema }) =>
    [...garbageFor(schema, tenant.known), ['a', 'b']].map((value) => ({
      [place]: { ...right[place], [name]: value },
    })),
  );
  const bodies = operation.body
    ? [
        ...garbageFor(operation.body, tenant.known, right.body).map((body) => ({ body })),
        ...brokenBodies.map((raw) => ({ raw })),
      ]
    : [];
  return [...parameters, ...bodies].map((change) => ({
    request: { ...right, ...change },
    what: JSON.stringify(change).replace(/(.)\1{20,}/g, '$1…'),
  }));
}
