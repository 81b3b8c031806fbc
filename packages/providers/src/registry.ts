import type { ProviderName } from '@pushmesh/contracts';
import { apns } from './apns/descriptor.ts';
import type { ProviderDescriptor } from './descriptor.ts';
import { fcm } from './fcm/descriptor.ts';
import { webpush } from './webpush/descriptor.ts';

export const providers: Record<ProviderName, ProviderDescriptor> = { apns, fcm, webpush };

/** A stored device or chunk may name a provider that only a newer release has. */
export const isKnownProvider = (name: string): name is ProviderName => Object.hasOwn(providers, name);
