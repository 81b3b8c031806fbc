import { deviceTypes, providerNames, type DeviceType, type ProviderName } from '@pushmesh/contracts';
import type { Subscription } from './descriptor.ts';
import type { Problem, ProviderHosts } from './provider.ts';
import { isKnownProvider, providers } from './registry.ts';

/** The providers that a send to these device types may go through. Left out, the types are all. */
export const providersReaching = (types: readonly DeviceType[] = deviceTypes): ProviderName[] =>
  providerNames.filter((name) => providers[name].deviceTypes.some((type) => types.includes(type)));

const providersByType = new Map(deviceTypes.map((type) => [type, providersReaching([type])]));

/** The provider of a device that names none, or undefined if none takes its type and token. */
export function providerFor(deviceType: DeviceType, token: string): ProviderName | undefined {
  const candidates = providersByType.get(deviceType) ?? [];
  return (
    candidates.find((name) => providers[name].recognizesToken?.(token)) ??
    candidates.find((name) => !providers[name].recognizesToken)
  );
}

/** For a device to which `providerFor` gives no provider. */
export const noProviderProblem = (deviceType: DeviceType): Problem => ({
  field: 'identifier',
  problem: `identifier: no provider takes this token for device_type ${deviceType}`,
});

type SubscribedDevice = Subscription & { provider: ProviderName };
const subscriptionFields = ['provider', 'token', 'webP256', 'webAuth'] as const;

/**
 * Why the device's provider could never reach it. A subscription that is the same as `before` is not checked
 * again, so that a device can still be changed after the rules have become stricter.
 */
export function deviceProblem(
  device: SubscribedDevice,
  before: SubscribedDevice | undefined,
  hosts: ProviderHosts | undefined,
): Problem | undefined {
  if (!isKnownProvider(device.provider)) return undefined;
  if (subscriptionFields.every((field) => device[field] === before?.[field])) return undefined;
  return providers[device.provider].subscriptionProblem?.(device, hosts);
}
