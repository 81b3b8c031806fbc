import { createCipheriv, createECDH, createHmac, createSecretKey, randomBytes } from 'node:crypto';

const KEY_INFO = Buffer.from('WebPush: info\0');
const CONTENT_KEY_INFO = Buffer.from('Content-Encoding: aes128gcm\0\x01');
const NONCE_INFO = Buffer.from('Content-Encoding: nonce\0\x01');
const FIRST_BLOCK = Buffer.of(1);
/** A record size of 4,096, then the length of the public key. */
const RECORD_HEADER = Buffer.of(0, 0, 0x10, 0, 65);
const LAST_RECORD = '\x02';

// Node takes six times as long over a key that is a Buffer as over one that is a KeyObject.
const hmac = (key: Buffer, data: Buffer) => createHmac('sha256', createSecretKey(key)).update(data).digest();

// `generateKeys` replaces the pair each time.
const ecdh = createECDH('prime256v1');

/** One `aes128gcm` record (RFC 8291), under a fresh key and salt. Throws if `browserKey` is off the curve. */
export function encrypt(plaintext: string, browserKey: Buffer, authSecret: Buffer): Buffer {
  const serverKey = ecdh.generateKeys();
  const salt = randomBytes(16);
  // HKDF by its HMACs: every output fits one block, and the key and nonce share their extraction.
  const keyInfo = Buffer.concat([KEY_INFO, browserKey, serverKey, FIRST_BLOCK]);
  const secret = hmac(salt, hmac(hmac(authSecret, ecdh.computeSecret(browserKey)), keyInfo));
  const cipher = createCipheriv(
    'aes-128-gcm',
    createSecretKey(hmac(secret, CONTENT_KEY_INFO).subarray(0, 16)),
    hmac(secret, NONCE_INFO).subarray(0, 12),
  );
  const content = [cipher.update(plaintext + LAST_RECORD), cipher.final(), cipher.getAuthTag()];
  return Buffer.concat([salt, RECORD_HEADER, serverKey, ...content]);
}
