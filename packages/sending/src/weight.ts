import type { StoredContent } from '@pushmesh/contracts';
import { languagesOf } from '@pushmesh/providers';
import { jsonBytes } from '@pushmesh/runtime';
import { contentsOf } from './experiments/setup.ts';

/** Checking one more language takes about as long as handling this many more bytes. */
const BYTES_PER_LANGUAGE = 250;

/** How much work a send of this content is, in bytes. A template or many languages make much of a small request. */
export function weightOf(content: StoredContent): number {
  const languages = contentsOf(content).flatMap(languagesOf);
  return jsonBytes(content) + BYTES_PER_LANGUAGE * languages.length;
}
