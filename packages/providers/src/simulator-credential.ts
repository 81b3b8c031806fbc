import { generateKeyPair } from 'node:crypto';
import { promisify } from 'node:util';
import type { ApnsCredential, Credential, FcmCredential } from './provider.ts';

const generate = promisify(generateKeyPair);

async function newKey(type: 'ec' | 'rsa') {
  const { publicKey, privateKey } = await (type === 'ec'
    ? generate(type, { namedCurve: 'P-256' })
    : generate(type, { modulusLength: 2048 }));
  return {
    name: `simulator.${publicKey.export({ type: 'spki', format: 'der' }).toString('base64url')}`,
    privateKeyPem: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

async function newApnsCredential(): Promise<ApnsCredential> {
  const { name, privateKeyPem } = await newKey('ec');
  return {
    provider: 'apns',
    privateKeyPem,
    keyId: name,
    teamId: 'SIMULATORS',
    bundleId: 'test.pushmesh.sandbox',
    environment: 'production',
  };
}

async function newFcmCredential(): Promise<FcmCredential> {
  const { name, privateKeyPem } = await newKey('rsa');
  const projectId = 'pushmesh-sandbox';
  return {
    provider: 'fcm',
    projectId,
    clientEmail: `${name}@${projectId}.iam.gserviceaccount.com`,
    privateKeyPem,
  };
}

const made: Partial<Record<'apns' | 'fcm', Promise<Credential>>> = {};

/**
 * What sandbox apps sign with. The key's name holds its public half, so the simulators can check each
 * signature with nothing stored on either side.
 */
export function simulatorCredential(provider: 'apns' | 'fcm'): Promise<Credential> {
  return (made[provider] ??= provider === 'apns' ? newApnsCredential() : newFcmCredential());
}
