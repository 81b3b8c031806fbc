import escape from 'escape-html';
import type { oas31 } from 'zod-openapi';

type Schema = oas31.SchemaObject;

export interface Field {
  name: string;
  required: boolean;
  schema: Schema;
  description?: string;
}

const choicesOf = (schema: Schema) => (schema.anyOf ?? schema.oneOf) as Schema[] | undefined;

/** Text in which `backticks` mark code. */
export const prose = (text = '') => escape(text).replace(/`([^`]+)`/g, '<code>$1</code>');

function typeOf(schema: Schema): string {
  const choices = choicesOf(schema);
  if (choices) return [...new Set(choices.map(typeOf))].join(' | ');
  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (values) return values.map((value) => JSON.stringify(value)).join(' | ');
  if (schema.type === 'array') return `list of (${typeOf((schema.items ?? {}) as Schema)})`;
  if (schema.type === 'object' && !schema.properties && schema.additionalProperties)
    return `map of (${typeOf(schema.additionalProperties as Schema)})`;
  return schema.format ?? [schema.type ?? 'any'].flat().join(' | ');
}

const limitsOf = (schema: Schema): string[] =>
  [
    schema.maximum !== undefined &&
      schema.type !== 'integer' &&
      `from ${schema.minimum} to ${schema.maximum}`,
    schema.maxLength !== undefined && `up to ${schema.maxLength} characters`,
    schema.maxItems !== undefined && `up to ${schema.maxItems} items`,
    schema.default !== undefined && `default ${JSON.stringify(schema.default)}`,
    ...(choicesOf(schema) ?? []).flatMap(limitsOf),
  ].filter((limit) => limit !== false);

/** The fields of an object, also of one that lies in a list, a map or a choice. */
function fieldsOf(schema: Schema): Field[] {
  if (schema.properties) {
    return Object.entries(schema.properties).map(([name, field]) => ({
      name,
      required: schema.required?.includes(name) ?? false,
      schema: field as Schema,
    }));
  }
  const inner = choicesOf(schema) ?? [schema.items, schema.additionalProperties];
  return inner.flatMap((choice) => (typeof choice === 'object' ? fieldsOf(choice as Schema) : []));
}

export function fieldsHtml(fields: Field[]): string {
  const items = fields.map(({ name, required, schema, description = schema.description }) => {
    const notes = [typeOf(schema), ...limitsOf(schema)].join(', ');
    const line = `<code>${escape(name)}</code>${required ? ' <b>required</b>' : ''} <span>${escape(notes)}</span>`;
    return `<li>${line} ${prose(description)}${fieldsHtml(fieldsOf(schema))}</li>`;
  });
  return items.length > 0 ? `<ul>${items.join('')}</ul>` : '';
}

export const schemaHtml = (schema: Schema) =>
  `<p><span>${escape(typeOf(schema))}</span></p>${fieldsHtml(fieldsOf(schema))}`;
