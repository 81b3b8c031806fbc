import type { Content, ProviderName } from '@pushmesh/contracts';
import { payloadProblem } from '../limits.ts';
import type { Problem } from '../provider.ts';
import { composeMessage, personalize, textsOf, type Envelope } from './compose.ts';
import { hasLiquid } from './liquid.ts';

const nobody = { id: '', language: null, externalUserId: null, tags: {} };
const MAX_TRIAL_MS = 1000;

/** Tries each Liquid text on a device with no tags. */
export function liquidProblem(content: Content): Problem | undefined {
  const fill = personalize(content)(nobody);
  const deadline = performance.now() + MAX_TRIAL_MS;
  for (const { field, text } of textsOf(content)) {
    try {
      fill(text);
    } catch (error) {
      return { field, problem: `${field}: Liquid error: ${(error as Error).message}` };
    }
    if (hasLiquid(text) && performance.now() > deadline)
      return { field, problem: 'The Liquid takes too long' };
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
