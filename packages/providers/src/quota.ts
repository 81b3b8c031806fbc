import type { ProviderName } from '@pushmesh/contracts';
import type { Quota, QuotaHolder } from './descriptor.ts';
import { isKnownProvider, providers } from './registry.ts';

export const quotaOf = (app: QuotaHolder, provider: ProviderName): Quota | undefined =>
  isKnownProvider(provider) ? providers[provider].quota?.(app) : undefined;

/** A chunk leaves as one burst, so under a quota it holds a tenth of a second's worth. Otherwise Infinity. */
export const largestChunk = (app: QuotaHolder, provider: ProviderName): number =>
  Math.ceil((quotaOf(app, provider)?.perSecond ?? Infinity) / 10);
