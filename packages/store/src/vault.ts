import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { ConfigError } from '@pushmesh/runtime';
import type { Database } from './database.ts';

/** Encrypts the secrets that are stored. */
export interface Vault {
  seal(plain: string): string;
  open(sealed: string): string;
}

const IV_BYTES = 12;
const TAG_BYTES = 16;

function createVault(secret: string): Vault {
  const key = Buffer.from(hkdfSync('sha256', secret, '', 'pushmesh vault', 32));
  return {
    seal(plain) {
      const iv = randomBytes(IV_BYTES);
      const cipher = createCipheriv('aes-256-gcm', key, iv);
      return Buffer.concat([iv, cipher.update(plain), cipher.final(), cipher.getAuthTag()]).toString(
        'base64',
      );
    },
    open(sealed) {
      const bytes = Buffer.from(sealed, 'base64');
      const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, IV_BYTES));
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([
        decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)),
        decipher.final(),
      ]).toString();
    },
  };
}

/** The first service to start makes the data key. It is stored sealed, so a wrong secret shows at once. */
export async function openVault(db: Database, secretKey: string): Promise<Vault> {
  const outer = createVault(secretKey);
  const data = { sealedKey: outer.seal(randomBytes(32).toString('base64')) };
  await db.vault.createMany({ data, skipDuplicates: true });
  const { sealedKey } = await db.vault.findFirstOrThrow();
  try {
    return createVault(outer.open(sealedKey));
  } catch {
    throw new ConfigError('PUSHMESH_SECRET_KEY: is not the key that this database was set up with');
  }
}
