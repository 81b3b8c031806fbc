import { ConfigError } from '@pushmesh/runtime';
import got, { type Got } from 'got';

/** Calls the API with a key. A refusal is thrown with the API's own reason. */
export const apiClient = (apiUrl: string, key: string): Got =>
  got.extend({
    prefixUrl: `${apiUrl}/api/v1`,
    headers: { authorization: `Bearer ${key}` },
    timeout: { request: 60_000 },
    hooks: {
      // In place of got's error, which holds the request's options and the key with them.
      beforeError: [({ message, response }) => new ConfigError([message, response?.body].join('\n').trim())],
    },
  });
