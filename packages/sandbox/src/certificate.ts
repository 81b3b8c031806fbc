import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { generate } from 'selfsigned';

const DAY_MS = 86_400_000;

/** Keeps a certificate for loopback in `folder`. It is no authority, so trusting it trusts no other host. */
export async function ensureCertificate(folder: string): Promise<{ certPath: string; keyPath: string }> {
  const certPath = resolve(folder, 'sandbox-cert.pem');
  const keyPath = resolve(folder, 'sandbox-key.pem');
  if (existsSync(certPath) && existsSync(keyPath)) return { certPath, keyPath };

  const pems = await generate([{ name: 'commonName', value: 'pushmesh sandbox' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date(Date.now() - DAY_MS),
    notAfterDate: new Date(Date.now() + 20 * 365 * DAY_MS),
    extensions: [
      { name: 'basicConstraints', cA: false, critical: true },
      { name: 'keyUsage', digitalSignature: true, critical: true },
      { name: 'extKeyUsage', serverAuth: true },
      {
        name: 'subjectAltName',
        altNames: [
          { type: 2, value: 'localhost' },
          { type: 7, ip: '127.0.0.1' },
          { type: 7, ip: '0:0:0:0:0:0:0:1' },
        ],
      },
    ],
  });
  await mkdir(folder, { recursive: true });
  await writeFile(keyPath, pems.private, { mode: 0o600 });
  await writeFile(certPath, pems.cert);
  return { certPath, keyPath };
}
