import type { IncomingHttpHeaders } from 'node:http2';
import type { Connection } from './connections.ts';

export interface Request {
  method: string;
  /** As the client named it, host included. */
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
  /** Absent over HTTP/1.1. */
  connection?: Connection;
}

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: string;
}

export const json = (status: number, body: unknown): Answer => ({
  status,
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(body),
});

export const isSuccess = ({ status }: Answer) => status >= 200 && status < 300;

export const headerOf = ({ headers }: Pick<Request, 'headers'>, name: string) => headers[name]?.toString();

export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const textOf = (value: unknown) => (typeof value === 'string' ? value : undefined);

/** For input that may be malformed: what `read` gives, or nothing. */
export function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const parseJson = (body: Buffer) => attempt((): unknown => JSON.parse(body.toString()));

export function parseObject(body: Buffer): JsonObject | undefined {
  const value = parseJson(body);
  return isObject(value) ? value : undefined;
}
