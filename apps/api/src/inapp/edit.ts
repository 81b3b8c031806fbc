import { randomUUIDv7 } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { InAppFields } from '@pushmesh/contracts';
import type { Database } from '@pushmesh/store/db';
import {
  findInAppMessage,
  findLiveInAppMessages,
  lockInAppMessages,
  saveInAppMessage,
  type InAppDraft,
  type InAppMessage,
} from '@pushmesh/store/inapp';
import { ApiError, invalidField, notFound } from '../http/errors.ts';
import { MAX_CONDITIONS } from '../notifications/target.ts';
import { readInAppAudience } from './audience.ts';
import { fieldsOf } from './view.ts';

/** Every launch of every device is judged against all of an app's live messages. */
const MAX_LIVE_MESSAGES = 100;
const MAX_CONTENT_BYTES = 128 * 1024;

const defaults: ReturnType<typeof fieldsOf> = {
  name: '',
  paused: false,
  layout: 'banner',
  headings: null,
  contents: {},
  image_url: null,
  buttons: [],
  included_segments: null,
  excluded_segments: null,
  filters: null,
  isIos: null,
  isAndroid: null,
  isAnyWeb: null,
  starts_at: null,
  ends_at: null,
  triggers: ['app_open'],
  max_displays: 1,
  min_interval_seconds: 0,
};

const listOrNull = (list: string[] | null) => (list?.length ? list : null);

function draftOf(fields: typeof defaults): Omit<InAppDraft, 'id' | 'appId' | 'audience'> {
  const { layout, headings, contents, image_url, buttons, filters, isIos, isAndroid, isAnyWeb } = fields;
  const content = { layout, headings, contents, image_url, buttons };
  if (Buffer.byteLength(JSON.stringify(content)) > MAX_CONTENT_BYTES) {
    throw invalidField('contents', `The text, in all its languages, is over ${MAX_CONTENT_BYTES} bytes`);
  }
  if (fields.starts_at && fields.ends_at && fields.ends_at <= fields.starts_at) {
    throw invalidField('ends_at', 'ends_at: must be after starts_at');
  }
  return {
    name: fields.name,
    paused: fields.paused,
    startsAt: fields.starts_at,
    endsAt: fields.ends_at,
    triggers: [...new Set(fields.triggers)],
    maxDisplays: fields.max_displays,
    minIntervalSeconds: fields.min_interval_seconds,
    content,
    target: {
      included_segments: listOrNull(fields.included_segments),
      excluded_segments: listOrNull(fields.excluded_segments),
      filters,
      isIos,
      isAndroid,
      isAnyWeb,
    },
  };
}

function checkRoom(live: InAppMessage[]): void {
  const conditions = live.flatMap(({ audience }) => [...audience.include, ...audience.exclude].flat());
  if (live.length <= MAX_LIVE_MESSAGES && conditions.length <= MAX_CONDITIONS) return;
  throw new ApiError(
    409,
    'too_many_messages',
    `An app can have ${MAX_LIVE_MESSAGES} active or scheduled messages, with ${MAX_CONDITIONS} filters among them`,
    'Pause or delete one first.',
  );
}

/** Applies the fields to the message with this id, or else to a new one. */
export const editMessage = (db: Database, appId: string, given: InAppFields, id?: string) =>
  db.$transaction(async (tx) => {
    await lockInAppMessages(tx, appId);
    const before = id ? await findInAppMessage(tx, appId, id) : undefined;
    if (before === null) throw notFound('message');
    const draft = draftOf({ ...(before ? fieldsOf(before) : defaults), ...given });
    // A message keeps its audience when a segment is deleted, and can still be edited.
    const audience =
      before && isDeepStrictEqual(before.target, draft.target)
        ? before.audience
        : await readInAppAudience(tx, appId, draft.target);
    const saved = await saveInAppMessage(tx, { ...draft, id: id ?? randomUUIDv7(), appId, audience });
    checkRoom(await findLiveInAppMessages(tx, appId));
    return saved;
  });
