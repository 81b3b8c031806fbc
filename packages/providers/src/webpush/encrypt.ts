import { createCipheriv, createECDH, createHmac, createSecretKey, randomBytes } from 'node:crypto';

// Bytes are held in strings here, one to a character. An HMAC takes Node six times as long with Buffers.
const BYTES = 'binary';

const KEY_INFO = 'WebPush: info\0';
const CONTENT_KEY_INFO = 'Content-Encoding: aes128gcm\0';
const NONCE_INFO = 'Content-Encoding: nonce\0';
/** A record size of 4,096, then the length of the public key. */
const RECORD_HEADER = Buffer.of(0, 0, 0x10, 0, 65);
const LAST_RECORD = '\x02';

// The two steps of HKDF. `hkdfSync` would repeat the extraction that the key and the nonce share.
const extract = (salt: string, secret: string) =>
  createHmac('sha256', salt, { encoding: BYTES }).update(secret, BYTES).digest(BYTES);
/** Every output here fits the first block. */
const expand = (key: string, info: string) => extract(key, `${info}\x01`);

// `generateKeys` replaces the pair each time.
const ecdh = createECDH('prime256v1');

/** One `aes128gcm` record (RFC 8291), under a fresh key and salt. Throws if `browserKey` is off the curve. */
export function encrypt(plaintext: string, browserKey: Buffer, authSecret: Buffer): Buffer {
  const serverKey = ecdh.generateKeys();
  const salt = randomBytes(16);
  const shared = extract(authSecret.toString(BYTES), ecdh.computeSecret(browserKey).toString(BYTES));
  const keyInfo = KEY_INFO + browserKey.toString(BYTES) + serverKey.toString(BYTES);
  const secret = extract(salt.toString(BYTES), expand(shared, keyInfo));
  const cipher = createCipheriv(
    'aes-128-gcm',
    createSecretKey(expand(secret, CONTENT_KEY_INFO).slice(0, 16), BYTES),
    Buffer.from(expand(secret, NONCE_INFO).slice(0, 12), BYTES),
  );
  const content = [cipher.update(plaintext + LAST_RECORD), cipher.final(), cipher.getAuthTag()];
  return Buffer.concat([salt, RECORD_HEADER, serverKey, ...content]);
}
