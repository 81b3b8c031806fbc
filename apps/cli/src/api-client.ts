import { errorMessages, type ErrorBody } from '@pushmesh/contracts';
import { ConfigError, urlSetting } from '@pushmesh/runtime';
import got, { type Got, type RequestError } from 'got';

export const apiUrlSetting = urlSetting(/^https?$/, 'https://push.example.com')
  .transform((url) => url.replace(/(\/api\/v1)?\/*$/, ''))
  .default('http://127.0.0.1:3000');

function reasonOf({ message, code, response }: RequestError): string {
  if (!response?.headers['x-pm-request-id']) return `The API did not answer: ${message || code}`;
  const { errors, explain } = JSON.parse(new TextDecoder().decode(response.rawBody)) as ErrorBody;
  return `The API answered ${response.statusCode}: ${errorMessages(errors).join('; ')}. ${explain.hint}`;
}

/** Calls the API with a key. A refusal is thrown with the API's own reason. */
export const apiClient = (apiUrl: string, key: string): Got =>
  got.extend({
    prefixUrl: `${apiUrl}/api/v1`,
    headers: { authorization: `Bearer ${key}` },
    timeout: { request: 60_000 },
    hooks: {
      // In place of got's error, which holds the request's options and the key with them.
      beforeError: [(error) => new ConfigError(reasonOf(error))],
    },
  });
