import type { ProviderName } from '@pushmesh/contracts';

export interface CredentialKey {
  appId: string;
  provider: ProviderName;
}

/** One version of a credential. A report about a version that has been replaced changes nothing. */
export interface CredentialVersion extends CredentialKey {
  version: number;
}
