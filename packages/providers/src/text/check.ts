import type { Content, ProviderName } from '@pushmesh/contracts';
import { payloadProblem } from '../limits.ts';
import type { Problem } from '../provider.ts';
import { composeMessage, personalize, textsOf, type Envelope } from './compose.ts';
import { hasLiquid } from './liquid.ts';
import { renderSome } from './time-limit.ts';

const nobody = { id: '', language: null, externalUserId: null, tags: {} };
const MAX_TRIAL_MS = 250;

/** Tries each Liquid text on a device with no tags. */
function liquidProblem(content: Content): Problem | undefined {
  const texts = textsOf(content).filter(({ text }) => hasLiquid(text));
  if (texts.length === 0) return undefined;
  const fill = personalize(content)(nobody);
  const deadline = performance.now() + MAX_TRIAL_MS;
  // Texts that there is no time for are left to fail when they are sent.
  for (let done = 0; done < texts.length && performance.now() < deadline;) {
    for (const result of renderSome(texts, done, ({ text }) => fill(text))) {
      const { field } = texts[done++] as (typeof texts)[number];
      if (result instanceof Error) return { field, problem: `${field}: Liquid error: ${result.message}` };
    }
  }
  return undefined;
}

/** Why this content could not be sent through those providers, in any of its languages. */
export function contentProblem(
  content: Content,
  envelope: Envelope,
  providers: ProviderName[],
): Problem | undefined {
  const languages = Object.keys({ ...content.contents, ...content.headings, ...content.subtitle });
  // Personal text is cut to fit when it is sent, so only what is fixed has to fit now.
  const fixedOnly = (text: string) => (hasLiquid(text) ? '…' : text);
  for (const language of languages.length > 1 ? [null, ...languages] : [null]) {
    const problem = payloadProblem(composeMessage(content, envelope, language, fixedOnly), providers);
    if (problem) return problem;
  }
  return liquidProblem(content);
}
