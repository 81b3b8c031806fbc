import { z } from 'zod';
import type { ProviderDescriptor } from './descriptor.ts';
import type { ProviderHosts } from './provider.ts';
import { providers } from './registry.ts';

const fromAllProviders = (read: (provider: ProviderDescriptor) => object): object =>
  Object.assign({}, ...Object.values(providers).map(read)) as object;

/** The environment variables of every provider. Only its own sender knows their names and types. */
export const providerSettings = z.object(fromAllProviders(({ settings }) => settings) as {});

/** Values for those variables that send everything to one origin. */
const simulatorSettings = (origin: string) =>
  fromAllProviders((provider) => provider.simulatorSettings(origin));

/** The same, as an environment. */
export const simulatorEnvironment = (origin: string): Record<string, string> =>
  Object.fromEntries(Object.entries(simulatorSettings(origin)).map(([name, value]) => [name, String(value)]));

/** Where an app's pushes may go. A sandbox app has nowhere to send without a simulator. */
export function providerHosts(
  settings: ProviderHosts & { PUSHMESH_SIMULATOR_URL?: string },
  sandbox: boolean,
): ProviderHosts | undefined {
  if (!sandbox) return settings;
  const origin = settings.PUSHMESH_SIMULATOR_URL;
  return origin ? { ...simulatorSettings(origin), simulated: true } : undefined;
}
