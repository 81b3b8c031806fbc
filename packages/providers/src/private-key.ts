import { createPrivateKey, type KeyObject } from 'node:crypto';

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
