import { randomUUIDv7 } from 'node:crypto';
import { MAX_EVENT_BYTES, publishEvent } from '@pushmesh/contracts';
import { findStoredAnswers, hashIdempotencyKey, type StoredAnswer } from '@pushmesh/store/apps';
import { groupCommit, isUnreadableValue } from '@pushmesh/store/db';
import { publishEvents, type Publication } from '@pushmesh/store/webhooks';
import type { Context } from '../context.ts';
import { ApiError } from '../http/errors.ts';
import { hashRequest, replay } from '../http/idempotency.ts';
import { rawBodyOf, type Router } from '../http/router.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });

const unreadable = () =>
  new ApiError(400, 'malformed_json', 'The body is not plain UTF-8 JSON', 'Send UTF-8, with each key once.');

/** The body's text, and its value with each number as it was written: two ids past 2^53 must not look alike. */
function readExactly(raw: Buffer): { text: string; value: object } {
  try {
    const text = utf8.decode(raw);
    const reviver = (_: string, value: unknown, parsed?: { source: string }) =>
      typeof value === 'number' ? `\0${parsed?.source}` : value;
    return { text, value: JSON.parse(text, reviver) as object };
  } catch {
    throw unreadable();
  }
}

export function addPublishRoute(router: Router, { db, queues }: Context): void {
  const publish = groupCommit((publications: Publication[]) => publishEvents(db, publications));

  router(publishEvent, async ({ app, body: { type }, request, response }) => {
    const raw = rawBodyOf(request);
    if (raw.length > MAX_EVENT_BYTES) {
      const message = `An event is larger than ${MAX_EVENT_BYTES} bytes`;
      throw new ApiError(
        413,
        'body_too_large',
        message,
        'Publish an id by which the receiver fetches the rest.',
      );
    }
    const { text, value } = readExactly(raw);
    const event = { id: randomUUIDv7(), type };
    const key = request.get('Idempotency-Key');
    const answer = key
      ? {
          appId: app.id,
          keyHash: hashIdempotencyKey(app.id, 'events', key),
          requestHash: hashRequest(value),
          headers: {},
          body: JSON.stringify(event),
        }
      : undefined;

    // A repeated key can hide a value that the checks never saw and Postgres refuses.
    const stored = await publish({ ...event, appId: app.id, request: text, answer }).catch(
      (error: unknown) => {
        throw isUnreadableValue(error) ? unreadable() : error;
      },
    );
    if (answer && !stored) {
      const [first] = await findStoredAnswers(db, [answer.keyHash]);
      return replay<typeof event>(response, first as StoredAnswer, answer.requestHash);
    }
    queues.announce(app, type);
    return event;
  });
}
