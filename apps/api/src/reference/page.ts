import { hash } from 'node:crypto';
import escape from 'escape-html';
import type { oas31 } from 'zod-openapi';
import type { ApiDocument } from './document.ts';
import { fieldsHtml, prose, schemaHtml } from './schema-html.ts';

const style = `
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
  body { max-width: 60rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere; }
  nav { display: flex; flex-wrap: wrap; gap: 0.25rem 1rem; }
  details { border-top: 1px solid light-dark(#d4d4d8, #3f3f46); padding: 0.5rem 0; }
  details > :not(summary) { margin: 0.5rem 0 0.5rem 1.1rem; }
  summary { cursor: pointer; }
  summary b { display: inline-block; width: 4em; color: light-dark(#1d4ed8, #93c5fd); }
  summary > span { display: block; margin-left: 1.1rem; }
  h3 { font-size: 1rem; }
  ul { padding-left: 1.2rem; }
  li b { font-size: 0.8em; color: light-dark(#9a3412, #fdba74); }
  span { color: light-dark(#52525b, #a1a1aa); }
  code { font: 0.9em ui-monospace, monospace; }
`;

/** The page is text and this style. It runs no script and loads nothing. */
export const pagePolicy = `default-src 'none'; style-src 'sha256-${hash('sha256', style, 'base64')}'`;

type Operation = oas31.OperationObject & { method: string; path: string };

const contentHtml = (title: string, { content = {} }: Pick<oas31.ResponseObject, 'content'>) =>
  Object.entries(content)
    .map(
      ([type, { schema }]) =>
        `<h3>${title} <span>${type}</span></h3>${schemaHtml(schema as oas31.SchemaObject)}`,
    )
    .join('');

function callersOf({ security = [] }: Operation): string {
  const callers = security.map((entry) =>
    Object.entries(entry).map(
      ([key, rights]) => `\`${key}\`${rights.map((right) => ` with \`${right}\``).join('')}`,
    ),
  );
  return callers.map(([caller = 'no key']) => caller).join(', or ') || 'no key';
}

function operationHtml(operation: Operation): string {
  const { method, path, summary, operationId, requestBody, responses } = operation;
  const places = Map.groupBy((operation.parameters ?? []) as oas31.ParameterObject[], (given) => given.in);
  const parameters = [...places].map(([place, all]) => {
    const fields = all.map((given) => ({
      ...given,
      required: given.required ?? false,
      schema: given.schema as oas31.SchemaObject,
    }));
    return `<h3>In the ${place}</h3>${fieldsHtml(fields)}`;
  });
  const answers = Object.entries(responses ?? {}).map(([status, answer]) =>
    contentHtml(`Answer ${status}`, answer as oas31.ResponseObject),
  );
  return `<details>
    <summary><code><b>${method.toUpperCase()}</b>${escape(path)}</code><span>${prose(summary)}</span></summary>
    <p>Needs ${prose(callersOf(operation))}.${operationId ? prose(` Operation \`${operationId}\`.`) : ''}</p>
    ${parameters.join('')}${contentHtml('Body', (requestBody ?? {}) as oas31.RequestBodyObject)}${answers.join('')}
  </details>`;
}

export function renderPage({ info, paths = {}, components = {} }: ApiDocument): string {
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(
      ([method, operation]) => ({ ...(operation as object), method, path }) as Operation,
    ),
  );
  const groups = [...Map.groupBy(operations, ({ tags }) => escape(tags?.[0]))];
  const keys = Object.entries(components.securitySchemes ?? {}).map(
    ([name, { description }]) => `<li>${prose(`\`${name}\`: ${description}`)}</li>`,
  );
  const refusal = components.responses?.refusal as oas31.ResponseObject;
  return `<!doctype html>
  <html lang="en">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${info.title}</title>
  <style>${style}</style>
  <main>
    <h1>${info.title} <span>${info.version}</span></h1>
    <p>Also as <a href="openapi.json">OpenAPI 3.1</a>. A key goes in <code>Authorization: Bearer</code>:</p>
    <ul>${keys.join('')}</ul>
    <details><summary>${prose(refusal.description)}</summary>${contentHtml('Body', refusal)}</details>
    <nav>${groups.map(([tag]) => `<a href="#${tag}">${tag}</a>`).join('')}</nav>
    ${groups.map(([tag, members]) => `<h2 id="${tag}">${tag}</h2>${members.map(operationHtml).join('')}`).join('')}
  </main>
  </html>`;
}
