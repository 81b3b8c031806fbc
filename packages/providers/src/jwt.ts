import { sign, type KeyObject } from 'node:crypto';

const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');

/** Synchronous, unlike `jose`, so that sends never wait for a signature or race to make one. */
export function signJwt(
  header: { alg: 'ES256' | 'RS256'; typ?: 'JWT'; kid?: string },
  claims: object,
  key: KeyObject,
): string {
  const content = `${encode(header)}.${encode(claims)}`;
  const signature = sign('sha256', Buffer.from(content), { key, dsaEncoding: 'ieee-p1363' });
  return `${content}.${signature.toString('base64url')}`;
}
