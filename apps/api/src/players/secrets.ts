import { hash, randomUUID } from 'node:crypto';
import type { DeviceDraft, DeviceSecret } from '@pushmesh/store/devices';

// A player id is public and a token is known to many, so a device proves itself with a secret that it got when it
// registered. Whoever has the token can get one too, which is why a secret need not speak for the device's user.

/** A client that keeps no secret is given a new one at every launch. */
const SECRETS_KEPT = 4;

/** A secret is random and long, so a fast hash is enough. */
const digestOf = (secret: string) => hash('sha256', secret, 'base64url').slice(0, 22);

export function findSecret(
  device: DeviceDraft | undefined,
  secret: string | undefined,
): DeviceSecret | undefined {
  if (!secret || !device?.secrets) return undefined;
  const digest = digestOf(secret);
  return device.secrets.find((stored) => stored.digest === digest);
}

const hasHadUser = (device: DeviceDraft) => Boolean(device.userId ?? device.leftUserAt);

/** Gives the device one more secret. If it has no user yet, the secret will speak for its first one. */
export function issueSecret(device: DeviceDraft): string {
  const secret = `pm_dev_${randomUUID().replaceAll('-', '')}`;
  const kept = [...(device.secrets ?? [])];
  if (kept.length >= SECRETS_KEPT) {
    // The oldest goes, but one that speaks for the user is not pushed out by those that do not.
    kept.splice(
      Math.max(
        0,
        kept.findIndex(({ speaksForUser }) => !speaksForUser),
      ),
      1,
    );
  }
  device.secrets = [...kept, { digest: digestOf(secret), speaksForUser: !hasHadUser(device) }];
  return secret;
}

/**
 * Call it before a proved login changes the device. The secret that came with the login speaks for that user. If the
 * device makes the login itself, and it is a change of user, the other secrets no longer do.
 */
export function noteLogin(
  device: DeviceDraft,
  login: { externalId: string; secret: DeviceSecret | undefined; trusted: boolean },
): void {
  const { externalId, secret, trusted } = login;
  const revokes =
    !trusted && device.externalUserId !== externalId && (secret !== undefined || hasHadUser(device));
  device.secrets &&= device.secrets.map(({ digest, speaksForUser }) => ({
    digest,
    speaksForUser: digest === secret?.digest || (speaksForUser && !revokes),
  }));
}

/** After a change of token, whoever knew the old one has no more say. */
export function keepOnlySecret(device: DeviceDraft, { digest }: DeviceSecret): void {
  device.secrets &&= device.secrets.filter((stored) => stored.digest === digest);
  device.requiresSecret = true;
}
