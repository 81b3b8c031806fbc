import { createSecretKey, hash, type KeyObject } from 'node:crypto';
import { SignJWT } from 'jose';
import type { Credentials } from '../credentials.ts';
import { json, textOf, type Answer, type Request } from '../exchange.ts';
import { isSignedBy, nowSeconds, readJwt } from './jwt.ts';

const LIFE_SECONDS = 3600;
const CLOCK_SKEW_SECONDS = 300;
const GOOGLE_AUDIENCE = 'https://oauth2.googleapis.com/token';
const messagingScopes = ['firebase.messaging', 'cloud-platform'].map(
  (name) => `https://www.googleapis.com/auth/${name}`,
);

export const oauthRefusal = (status: number, error: string, description = error) =>
  json(status, { error, error_description: description });

/** Google's exchange of a service account's JWT for an access token (RFC 7523). */
export class OAuth {
  #credentials: Credentials;
  #signingKey: KeyObject;

  /** Access tokens are signed, not stored, so they hold for as long as `secret` does. */
  constructor(credentials: Credentials, secret: Buffer) {
    this.#credentials = credentials;
    this.#signingKey = createSecretKey(hash('sha256', secret, 'buffer'));
  }

  async exchange(request: Request): Promise<{ credential: string; answer: Answer }> {
    const form = new URLSearchParams(request.body.toString());
    const assertion = form.get('assertion') ?? '';
    const { iss, aud, iat, exp, scope } = readJwt(assertion).claims;
    const credential = textOf(iss) ?? '';
    const refuse = (error: string, why: string) => ({ credential, answer: oauthRefusal(400, error, why) });

    const isForm = request.headers['content-type']?.startsWith('application/x-www-form-urlencoded');
    if (request.method !== 'POST' || !isForm) return refuse('invalid_request', 'POST a form.');
    if (form.get('grant_type') !== 'urn:ietf:params:oauth:grant-type:jwt-bearer')
      return refuse('unsupported_grant_type', 'Invalid grant_type.');
    const key = this.#credentials.find(credential);
    if (!key) return refuse('invalid_grant', 'Invalid grant: account not found');
    if (!(await isSignedBy(assertion, key.publicKey, 'RS256')))
      return refuse('invalid_grant', 'Invalid JWT Signature.');
    if (aud !== GOOGLE_AUDIENCE && aud !== request.url.href)
      return refuse('invalid_grant', 'Invalid JWT: Failed audience check.');
    if (!isShortLived(iat, exp))
      return refuse('invalid_grant', 'Invalid JWT: Token must be short-lived and in a reasonable timeframe.');
    if (!(textOf(scope) ?? '').split(' ').some((name) => messagingScopes.includes(name)))
      return refuse('invalid_scope', 'Invalid OAuth scope.');

    const accessToken = await new SignJWT({ sub: credential, jti: crypto.randomUUID() })
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime(`${LIFE_SECONDS}s`)
      .sign(this.#signingKey);
    const grant = { access_token: accessToken, expires_in: LIFE_SECONDS - 1, token_type: 'Bearer' };
    return { credential, answer: json(200, grant) };
  }

  /** Whose access token the request carries, and whether it holds. */
  async identify(request: Request): Promise<{ credential?: string; valid: boolean }> {
    const accessToken = /^Bearer (.+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
    if (!(await isSignedBy(accessToken, this.#signingKey, 'HS256'))) return { valid: false };
    const { sub, exp } = readJwt(accessToken).claims as { sub: string; exp: number };
    return { credential: sub, valid: exp > nowSeconds() && !this.#credentials.isRevoked(sub) };
  }
}

function isShortLived(iat: unknown, exp: unknown): boolean {
  if (typeof iat !== 'number' || typeof exp !== 'number') return false;
  const now = nowSeconds();
  return iat < now + CLOCK_SKEW_SECONDS && exp > now && exp - iat <= LIFE_SECONDS + CLOCK_SKEW_SECONDS;
}
