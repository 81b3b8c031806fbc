import { errorMessages, fullPath, type ErrorBody, type Route } from '@pushmesh/contracts';
import type { z } from 'zod';
import { token } from './stored.ts';

type Given<Schema> = Schema extends z.ZodType ? z.input<Schema> : never;

export interface Input<Declared extends Route> {
  params?: Omit<Given<Declared['params']>, 'app_id'>;
  query?: Given<Declared['query']>;
  body?: Given<Declared['body']>;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}
export type Answer<Declared extends Route> = z.output<Declared['response']>;

export class CallError extends Error {
  /** 0 if there was no answer. */
  readonly status: number;
  readonly hint: string;

  constructor(status: number, message: string, hint: string) {
    super(message);
    this.status = status;
    this.hint = hint;
  }
}

export const hasStatus = (error: unknown, status: number) =>
  error instanceof CallError && error.status === status;

/** A browser resolves "." and ".." in a path, however they are escaped, so the call would reach another route. */
export function pathSegment(value: string): string {
  if (/^\.{0,2}$/.test(value)) throw new Error(`“${value}” cannot be part of a web address`);
  return encodeURIComponent(value);
}

function urlOf(route: Route, params: object, query: object, appId: string | undefined) {
  const values: Record<string, unknown> = { ...params, app_id: appId };
  const path = fullPath(route).replace(/:(\w+)/g, (_, name: string) => pathSegment(String(values[name])));
  const given = Object.entries({ ...query, app_id: route.path.includes(':app_id') ? undefined : appId });
  return `${path}?${new URLSearchParams(given.filter(([, value]) => value !== undefined) as string[][])}`;
}

/** Calls a route of the public API as the signed-in operator, about `appId`. */
export async function call<Declared extends Route>(
  route: Declared,
  { params, query, body, headers, signal }: Input<Declared> = {},
  appId?: string,
): Promise<Answer<Declared>> {
  const bearer = route.access.kind === 'public' ? null : token.get();
  const response = await fetch(urlOf(route, params ?? {}, query ?? {}, appId), {
    method: route.method.toUpperCase(),
    headers: {
      'Content-Type': 'application/json',
      ...(bearer && { Authorization: `Bearer ${bearer}` }),
      ...headers,
    },
    body: JSON.stringify(body),
    credentials: 'omit',
    cache: 'no-store',
    signal,
  }).catch(() => {
    throw new CallError(0, 'The server cannot be reached', 'Check your connection, and try again.');
  });
  if (response.ok) return (await response.json()) as Answer<Declared>;

  if (response.status === 401 && bearer && bearer === token.get()) token.set(null);
  // A proxy's error page is not our JSON.
  const { errors, explain } = (await response.json().catch(() => ({}))) as Partial<ErrorBody>;
  const message = errorMessages(errors ?? [])[0] ?? `The server answered ${response.status}`;
  throw new CallError(response.status, message, explain?.hint ?? 'Try again shortly.');
}
