import type { KeyObject } from 'node:crypto';
import { compactVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import { parseObject, type JsonObject } from '../exchange.ts';

export const nowSeconds = () => Date.now() / 1000;

/** Decodes without verifying. What is malformed reads as empty. */
export function readJwt(jwt: string): { header: JsonObject; claims: JsonObject } {
  const [header = {}, claims = {}] = jwt
    .split('.', 2)
    .map((part) => parseObject(Buffer.from(part, 'base64url')));
  return { header, claims };
}

const verified = new LRUCache<string, KeyObject>({ max: 10_000 });

export async function isSignedBy(jwt: string, key: KeyObject, algorithm: string): Promise<boolean> {
  if (verified.get(jwt) === key) return true;
  try {
    await compactVerify(jwt, key, { algorithms: [algorithm] });
    verified.set(jwt, key);
    return true;
  } catch {
    return false;
  }
}
