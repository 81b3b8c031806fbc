import got from 'got';

/**
 * A client that never throws for a status and never retries. A path is taken under `/api/v1`, unless it is
 * a full URL or starts with `/api/` or `/v1/`. A string or Buffer body goes as it is, any other as JSON.
 */
export function httpClient(apiUrl, key) {
  async function request(method, path, body, { headers, query } = {}) {
    const url = new URL(/^(https?:|\/api\/|\/v1\/)/.test(path) ? path : `/api/v1${path}`, apiUrl);
    for (const [name, value] of Object.entries(query ?? {})) url.searchParams.set(name, value);
    const response = await got(url, {
      method,
      body: typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
      headers: {
        ...(key && { authorization: `Bearer ${key}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      throwHttpErrors: false,
      followRedirect: false,
      retry: { limit: 0 },
    });
    const text = response.body;
    const isJson = text && response.headers['content-type']?.includes('json');
    return {
      status: response.statusCode,
      headers: { ...response.headers },
      body: isJson ? JSON.parse(text) : undefined,
      text,
    };
  }

  return {
    request,
    get: (path, options) => request('GET', path, undefined, options),
    delete: (path, options) => request('DELETE', path, undefined, options),
    post: (path, body, options) => request('POST', path, body, options),
    put: (path, body, options) => request('PUT', path, body, options),
    patch: (path, body, options) => request('PATCH', path, body, options),
  };
}
