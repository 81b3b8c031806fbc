import { CaptureTag, Liquid, type Context } from 'liquidjs';

const MAX_MEMORY = 200_000;
/** No provider takes a text this long, so the rest would be cut anyway. */
const MAX_KEPT = 8192;

// With `templates`, the tags that load others look in that empty object and never at files.
const engine = new Liquid({
  templates: {},
  relativeReference: false,
  ownPropertyOnly: true,
  strictFilters: true,
  memoryLimit: MAX_MEMORY,
  timezoneOffset: 0,
  locale: 'en-US',
});
for (const tag of ['include', 'render', 'layout', 'block']) delete engine.tags[tag];

// The engine does not count what a capture holds, and a few captures can double a text into gigabytes.
engine.registerTag(
  'capture',
  class extends CaptureTag {
    override *render(context: Context) {
      yield* super.render(context);
      context.memoryLimit.use((context.bottom() as Record<string, string>)[this.variable]?.length ?? 0);
    }
  },
);

export const hasLiquid = (text: string) => text.includes('{{') || text.includes('{%');

export type Render = (variables: object) => string;

/** Throws if the text does not parse. What it returns throws past the memory limit; `renderSome` limits its time. */
export function compileLiquid(text: string): Render {
  const template = engine.parse(text);
  return (variables) => {
    const output = engine.renderSync(template, variables) as string;
    if (output.length > MAX_MEMORY) throw new Error(`the text grows past ${MAX_MEMORY} characters`);
    // A filter such as `truncate` can cut a character in half.
    return output.slice(0, MAX_KEPT).toWellFormed();
  };
}
