import type { ApiRequest } from './http.ts';
import { newId, type Queued, type State, type Task } from './state.ts';
import type { PushMeshError, Tags } from './types.ts';

const SDK_VERSION = 'pushmesh-js/0.1.0';
const MAX_REPORTS = 1000;
const OPTED_OUT = -2;

/** A logout waits behind nothing. The token moves before a registration could make a second device of it. */
const urgency: Task['kind'][] = ['user', 'token', 'register', 'permission', 'tags', 'report'];

const without = (tags: Tags, drop: (key: string) => boolean) =>
  Object.fromEntries(Object.entries(tags).filter(([key]) => !drop(key)));

/** A task replaces whatever it makes pointless, so the queue stays small however long the device is offline. */
export function enqueue(state: State, task: Task): void {
  const reports = state.queue.filter(({ kind }) => kind === 'report');
  state.queue = state.queue.filter((old) => {
    if (old.kind !== task.kind) return true;
    if (old.kind === 'report') return reports.length < MAX_REPORTS || old !== reports[0];
    if (old.kind !== 'tags' || task.kind !== 'tags') return false;
    const replaced = Object.keys(task.tags);
    old.tags = without(old.tags, (key) => replaced.includes(key));
    return Object.keys(old.tags).length > 0;
  });
  state.queue.push({ ...task, id: newId() });
}

export function nextTask({ queue, playerId }: State): Queued | undefined {
  const ready = queue.filter(({ kind }) => playerId || kind === 'register');
  return urgency.flatMap((wanted) => ready.filter(({ kind }) => kind === wanted))[0];
}

export function requestOf(state: State, task: Task): ApiRequest {
  if (task.kind === 'report') {
    return {
      method: 'POST',
      path: task.path,
      body: { ...task.body, player_id: task.playerId ?? state.playerId },
    };
  }
  // It follows the clock, so that it still rises after the storage is restored from a backup.
  state.revision = Math.max(state.revision + 1, Date.now());
  const common = { sdk_revision: `${state.installation}.${state.revision}`, sdk_versao: SDK_VERSION };
  const update = (fields: object): ApiRequest => ({
    method: 'PUT',
    path: `/players/${state.playerId}`,
    body: { ...common, ...fields, external_user_id_auth_hash: state.user?.hash },
  });
  const types = state.optedOut ? OPTED_OUT : state.permitted === false ? 0 : 1;
  switch (task.kind) {
    case 'register': {
      // A mere launch must not end an opt-out that the backend made.
      const body = { ...common, ...state.device, notification_types: types > 0 ? undefined : types };
      return { method: 'POST', path: '/players', body };
    }
    case 'user':
      return update({ external_user_id: state.user?.id ?? null });
    case 'token':
      return update({ ...state.device });
    case 'permission':
      return update({ notification_types: types });
    case 'tags':
      return update({ tags: task.tags });
  }
}

const remove = (state: State, task: Queued) => (state.queue = state.queue.filter(({ id }) => id !== task.id));

export function forgetPlayer(state: State): void {
  state.playerId = state.bundle = undefined;
  enqueue(state, { kind: 'register' });
}

export function accept(state: State, task: Queued, answer: { id?: string }): void {
  remove(state, task);
  if (task.kind === 'tags') {
    const tags = { ...state.tags, ...task.tags };
    state.tags = without(tags, (key) => tags[key] === null || tags[key] === '');
  }
  if (task.kind !== 'register' || answer.id === state.playerId) return;

  // The device is new to the api, which must be told everything.
  state.playerId = answer.id;
  if (state.user !== undefined) enqueue(state, { kind: 'user' });
  if ((state.permitted ?? state.optedOut) !== undefined) enqueue(state, { kind: 'permission' });
  if (Object.keys(state.tags).length > 0)
    state.queue.unshift({ kind: 'tags', tags: state.tags, id: newId() });
}

/** Returns whether the app should hear of the refusal. */
export function refuse(state: State, task: Queued, { code }: PushMeshError): boolean {
  if (code === 'not_found' && task.kind !== 'register') {
    // A receipt's proof holds only for the device that is gone. Other tasks wait for the new one.
    const playerId = (task.kind === 'report' && task.playerId) || state.playerId;
    if (task.kind === 'report') remove(state, task);
    if (playerId === state.playerId) forgetPlayer(state);
    return false;
  }
  const isLatest = state.queue.some(({ id }) => id === task.id);
  remove(state, task);
  // Whoever was logged in before must not stay so because the next login failed.
  if (task.kind === 'user' && isLatest && state.user) {
    state.user = null;
    enqueue(state, { kind: 'user' });
  }
  // The backend bound a user for whom this device has no hash, so the new token becomes a new device.
  if (task.kind === 'token' && code === 'identity_unverified') forgetPlayer(state);
  return true;
}
