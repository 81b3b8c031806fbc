import { createPrivateKey, generateKeyPair, type KeyObject } from 'node:crypto';
import { promisify } from 'node:util';

/** Reads a PEM key, also one whose line breaks a form or an environment file made into spaces or `\n`. */
export function readPrivateKey(text: string): KeyObject | undefined {
  const [, label, content] = /-----BEGIN ((?:EC |RSA )?PRIVATE KEY)-----([^-]+)-----END/.exec(text) ?? [];
  if (!content) return undefined;
  try {
    return createPrivateKey(
      `-----BEGIN ${label}-----\n${content.replace(/\\[nr]|\s/g, '')}\n-----END ${label}-----`,
    );
  } catch {
    return undefined;
  }
}

export const toPem = (key: KeyObject) => key.export({ type: 'pkcs8', format: 'pem' }).toString();

export const fromBase64 = (text: string) => Buffer.from(text, 'base64').toString();

/** A key whose name holds its public half, so that a simulator can check signatures with nothing stored. */
export async function createSimulatorKey(type: 'ec' | 'rsa') {
  const generate = promisify(generateKeyPair);
  const { publicKey, privateKey } = await (type === 'ec'
    ? generate(type, { namedCurve: 'P-256' })
    : generate(type, { modulusLength: 2048 }));
  return {
    name: `simulator.${publicKey.export({ type: 'spki', format: 'der' }).toString('base64url')}`,
    privateKeyPem: toPem(privateKey),
  };
}
