import { forgetPlayer } from './answers.ts';
import { callApi } from './http.ts';
import { erase } from './person.ts';
import { enqueue } from './queue.ts';
import { keepQuiet, quietMs } from './sender.ts';
import { newId, type State, type StateStore } from './state.ts';
import type { InAppMessage, Options } from './types.ts';

const FRESH_MS = 60_000;
/** Twice what an app can have active. The api remembers the rest. */
const MAX_SHOWN = 200;

const historyOf = (state: State, { id }: InAppMessage) =>
  state.shown.find((each) => each.id === id) ?? { id, times: 0, at: 0 };

/** Of the messages that may show now, the one that has waited longest, so that none starves the others. */
function pickMessage(state: State, trigger: string, now: number): InAppMessage | undefined {
  return state.bundle?.messages
    .filter((message) => {
      const { times, at } = historyOf(state, message);
      return (
        message.triggers.includes(trigger) &&
        times < (message.max_displays ?? Infinity) &&
        Math.abs(now - at) >= message.min_interval_seconds * 1000 &&
        (!message.ends_at || Date.parse(message.ends_at) > now)
      );
    })
    .sort((a, b) => historyOf(state, a).at - historyOf(state, b).at)[0];
}

function queueEvent(state: State, body: object): void {
  enqueue(state, { kind: 'report', path: '/inapp/events', body, playerId: state.playerId });
}

export function createInApp(options: Options, store: StateStore, flush: () => Promise<boolean>) {
  let fresh = { until: 0, revision: 0 };
  let showing = false;
  let turn: Promise<unknown> = Promise.resolve();

  /** Asks again after a minute, or once the device has changed. Offline, the kept bundle serves. */
  async function refresh(): Promise<void> {
    if (!(await flush())) return;
    const state = await store.update((current) => current);
    const { playerId, user, bundle, revision } = state;
    if (!playerId || quietMs(state) > 0 || (Date.now() < fresh.until && revision === fresh.revision)) return;
    const outcome = await callApi<State['bundle']>(options, {
      method: 'GET',
      path: `/inapp/pending?app_id=${options.appId}&player_id=${playerId}`,
      headers: bundle && { 'If-None-Match': bundle.etag },
    });
    const refusal = outcome.kind === 'refused' && outcome.error.code;
    fresh = { until: Date.now() + FRESH_MS, revision };
    await store.update((current) => {
      if (current.playerId !== playerId) return;
      // The messages were chosen for whoever was logged in when they were asked for.
      if (outcome.kind === 'done' && current.user?.id === user?.id) current.bundle = outcome.body;
      if (outcome.kind === 'later') keepQuiet(current, outcome.retryAfterMs);
      if (refusal === 'not_found') forgetPlayer(current);
      if (refusal === 'erased') erase(current);
    });
    if (refusal === 'not_found') await flush();
  }

  async function show(trigger: string): Promise<boolean> {
    if (!options.showInApp || showing) return false;
    await refresh();
    const display_id = newId();
    const picked = await store.update((state) => {
      const message = pickMessage(state, trigger, Date.now());
      if (!message) return undefined;
      const { id, times } = historyOf(state, message);
      const others = state.shown.filter((each) => each.id !== id);
      state.shown = [{ id, times: times + 1, at: Date.now() }, ...others].slice(0, MAX_SHOWN);
      queueEvent(state, { message_id: id, display_id, type: 'impression' });
      return { message, isLast: times + 1 === message.max_displays };
    });
    if (!picked) return false;

    let ended = false;
    async function end(event: object) {
      if (ended) return;
      ended = true;
      showing = false;
      await store.update((state) =>
        queueEvent(state, { message_id: picked?.message.id, display_id, ...event }),
      );
      await flush();
    }
    options.showInApp(picked.message, {
      click: (button_id) => end({ type: 'click', button_id }),
      dismiss: () => end({ type: 'dismiss' }),
    });
    showing = !ended;

    // The last showing takes the message out of the bundle. Fetching that now leaves the next launch a 304.
    if (picked.isLast) fresh.until = 0;
    await refresh();
    return true;
  }

  /** Triggers take turns, so that one which finds no message does not swallow the next. */
  return (trigger: string): Promise<boolean> => {
    const shown = turn.then(() => show(trigger));
    turn = shown.catch(() => {});
    return shown;
  };
}
