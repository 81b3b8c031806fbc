import { fullPath, LOOKUP_HEADER, type Route } from '@pushmesh/contracts';
import type { App } from '@pushmesh/store/apps';
import type { Express, Request, Response } from 'express';
import type { z } from 'zod';
import type { Context } from '../context.ts';
import { createAdmitter, type Admission } from '../fairness/admission.ts';
import { createKeyLimit } from '../fairness/key-limit.ts';
import { requestSeconds } from '../metrics.ts';
import { auditedCallers, type Audit } from '../operators/audit.ts';
import { authorize, authorizeOperator, resolveApp } from './authorize.ts';
import { authenticate, type Caller } from './caller.ts';
import { notFound } from './errors.ts';
import { checkStorable, parse } from './input.ts';
import { lookUpFirstAnswer, manageWrite, type Write } from './managed-write.ts';
import { isPage, sendJson, sendPage } from './respond.ts';
import { spanOf, traceCall } from './trace.ts';
import { routeCheckers } from './unknown-fields.ts';

type Parsed<Schema> = Schema extends z.ZodType ? z.output<Schema> : undefined;

/** A request that has passed the checks which its route declares. */
export interface Call<Declared extends Route> {
  params: Parsed<Declared['params']>;
  query: Parsed<Declared['query']>;
  body: Parsed<Declared['body']>;
  app: Declared['access'] extends { kind: 'app' | 'device' } ? App : undefined;
  caller: Declared['access'] extends { kind: 'operator' } ? Extract<Caller, { kind: 'operator' }> : Caller;
  request: Request;
  response: Response;
  /** Counts a keyless call towards the rate limit. Only a route with `limitsItself` calls it. */
  limit(this: void): Promise<void>;
  /** Only a keyless call has it. What it writes counts towards the rate limit like a body of that size. */
  countWritten: ((bytes: number) => void) | undefined;
  /** Call it before a long wait, so that the app's other calls do not queue behind this one. */
  moveToSlowQueue(this: void): Promise<void>;
  /** Call it with the weight of a send's content, in bytes. It gives a promise if the send must wait its turn. */
  admitContent(this: void, weight: number): Promise<void> | undefined;
  /** Set only for an audited call. On the busy backend routes, only operators' calls are audited. */
  write: Write;
  audit: Audit | undefined;
}

/** Returns the answer's body. One that has answered through `response` itself returns nothing. */
type Handler<Declared extends Route> = (
  call: Call<Declared>,
) => Promise<z.output<Declared['response']> | undefined>;

export type Router = <Declared extends Route>(
  route: Declared,
  handler: Handler<Declared>,
  options?: {
    limitsItself?: boolean;
    /**
     * The namespace of a busy route's idempotency keys, shared by all of the app's callers. The handler then
     * stores the answer itself, in its group commit.
     */
    keySpace?: string;
    /** The handler has rules of its own for a body's unknown fields. */
    checksOwnFields?: boolean;
  },
) => void;

function readParams(route: Route, request: Request) {
  if (!route.params) return undefined;
  checkStorable(request.params);
  const parsed = route.params.safeParse(request.params);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw notFound(`${String(issue?.path[0])}: it is malformed (${issue?.message})`);
}

export function createRouter(server: Express, context: Context): Router {
  const { tracer } = context;
  const admit = createAdmitter(context);
  const limitKey = createKeyLimit(context.settings.PUSHMESH_KEY_RATE_PER_MINUTE);

  return (route, handler, options) => {
    if (context.settings.PUSHMESH_API_SURFACE === 'devices' && route.access.kind !== 'device') return;
    const forApp = route.access.kind === 'app' || route.access.kind === 'device';
    const audited = auditedCallers(route);
    const storesAnswer = route.repeat === 'with_key' && !options?.keySpace;
    const { checkQuery, checkBody } = routeCheckers(route);
    const seconds = requestSeconds.labels(`${route.method.toUpperCase()} ${fullPath(route)}`);

    async function handle(request: Request, response: Response, admission: Admission) {
      const startedAt = performance.now();
      if (route.codedErrors) response.locals.codedErrors = true;
      const caller = await authenticate(context, request);
      // Keyless calls are not traced: there would be a span for each device, and anybody could force sampling
      // or add spans to a trace.
      if (tracer && caller.kind !== 'anonymous')
        traceCall(tracer, fullPath(route), request, response, startedAt);
      admission.identify(caller);
      const { meter } = admission;
      authorize(caller, route.access);
      if (caller.kind === 'key' && route.access.kind === 'app') await limitKey(caller.keyId);

      const body = route.method === 'get' ? {} : await admission.readBody();
      const { query } = request;
      checkStorable(query);
      const params = readParams(route, request);
      const named = [request.params.app_id, body.app_id, query.app_id];
      const app = forApp ? await resolveApp(context, caller, named) : undefined;
      const appId = app?.id ?? (params as { app_id?: string } | undefined)?.app_id;
      if (tracer) spanOf(response)?.set({ 'pushmesh.app.id': app?.id });
      if (caller.kind === 'operator') authorizeOperator(caller.operator, route.access, appId);

      const limit = async () => app && meter?.countFor(app.id);
      if (!options?.limitsItself) await limit();
      await admission.enter(caller, appId, body);

      response.statusCode = route.status ?? 200;
      if (route.repeat === 'with_key' && request.get(LOOKUP_HEADER) !== undefined) {
        const first = await lookUpFirstAnswer(
          context,
          { route, caller, appId, request, response },
          options?.keySpace,
        );
        return admission.noteAnswer(sendJson(response, response.statusCode, first));
      }

      checkQuery(query, caller.kind === 'anonymous');
      if (!options?.checksOwnFields) checkBody(body, caller.kind === 'anonymous');
      const call = {
        params,
        query: route.query && parse(route.query, query),
        body: route.body && parse(route.body, body),
        app,
        caller,
        request,
        response,
        limit,
        countWritten: meter && ((bytes: number) => meter.noteWritten(bytes)),
        moveToSlowQueue: () => admission.moveToSlowQueue(),
        admitContent: (weight: number) => admission.admitContent(weight),
      };
      const answer = await admission.run(() =>
        audited.includes(caller.kind)
          ? manageWrite(context, { ...call, route, appId }, { storesAnswer }, (tools) =>
              handler({ ...call, ...tools } as Call<typeof route>),
            )
          : handler(call as Call<typeof route>),
      );
      if (answer === undefined) return;
      const status = response.statusCode;
      admission.noteAnswer(
        isPage(answer) ? await sendPage(response, status, answer) : sendJson(response, status, answer),
      );
      seconds.observe((performance.now() - startedAt) / 1000);
    }
    server[route.method](fullPath(route), admit(route, handle));
  };
}
