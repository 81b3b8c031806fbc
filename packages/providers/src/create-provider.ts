import { apnsSender } from './apns/sender.ts';
import { fcmSender } from './fcm/sender.ts';
import type { Credential, Outcome, Provider, ProviderHosts } from './provider.ts';
import type { Sender } from './sender.ts';
import { webPushSender } from './webpush/sender.ts';

function createSender(credential: Credential, hosts: ProviderHosts): Sender {
  switch (credential.provider) {
    case 'apns':
      return apnsSender(credential, hosts);
    case 'fcm':
      return fcmSender(credential, hosts);
    case 'webpush':
      return webPushSender(credential, hosts);
  }
}

/** Connects on the first send. A send made after `close()` still goes out, and its connection closes after it. */
export function createProvider(credential: Credential, hosts: ProviderHosts): Provider {
  const sender = createSender(credential, hosts);
  let outstanding = 0;
  let closing: PromiseWithResolvers<void> | undefined;

  function closeIfDone() {
    if (!closing || outstanding) return;
    sender.retireConnections();
    closing.resolve();
  }

  function finish(outcome: Outcome) {
    outstanding--;
    closeIfDone();
    return outcome;
  }

  return {
    prepare(message, { bulk }) {
      const send = sender.prepare(message, bulk);
      return (recipient, proof) => {
        outstanding++;
        return send(recipient, proof).then(finish);
      };
    },
    close() {
      closing ??= Promise.withResolvers();
      closeIfDone();
      return closing.promise;
    },
  };
}

/** Asks the provider about a device that does not exist: an answer about the device means that the key passed. */
export async function checkCredential(
  credential: Credential,
  hosts: ProviderHosts,
): Promise<{ ok: boolean; reason?: string }> {
  const sender = createSender(credential, hosts);
  const outcome = await sender.probe();
  sender.retireConnections();
  switch (outcome.kind) {
    case 'accepted':
    case 'dead':
    case 'suspect':
    case 'mismatch':
      return { ok: true };
    default:
      return { ok: false, reason: outcome.reason };
  }
}
