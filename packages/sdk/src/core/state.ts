import type { Device, InAppMessage, Lock, Options, Tags } from './types.ts';

/** Something that the api has yet to hear. One with no data of its own is sent with the state of that moment. */
export type Task =
  | { kind: 'user' | 'token' | 'register' | 'permission' }
  | { kind: 'tags'; tags: Tags }
  | { kind: 'report'; path: '/receipts' | '/inapp/events'; body: object; playerId: string | undefined };

export type Queued = Task & { id: string };

export interface State {
  /** With `revision`, it lets the api ignore a request that a later one has overtaken. */
  installation: string;
  revision: number;
  playerId?: string;
  device?: Device;
  /** Null after a logout. Until the app says either, a login made by its backend is left alone. */
  user?: { id: string; hash?: string } | null;
  permitted?: boolean;
  optedOut?: boolean;
  /** Those that the api has taken, kept for when it no longer knows the device. */
  tags: Tags;
  sessionAt: number;
  queue: Queued[];
  /** The end of the last `Retry-After`. */
  quietUntil: number;
  bundle?: { etag: string; messages: InAppMessage[] };
  /** The in-app messages shown here, the latest first. */
  shown: { id: string; times: number; at: number }[];
}

/** React Native has no `crypto`, and these ids guard nothing. */
export const newId = () => Date.now().toString(36) + Math.random().toString(36).slice(2);

const turns = new Map<string, Promise<unknown>>();

const lockInProcess: Lock = (name, work) => {
  const result = (turns.get(name) ?? Promise.resolve()).then(work);
  turns.set(
    name,
    result.catch(() => {}),
  );
  return result;
};

/** All state is one stored value, so that a change is kept whole or not at all. */
export function openState({ appId, storage, lock = lockInProcess }: Options) {
  const key = `pushmesh:${appId}`;
  return {
    /** Changes happen in the order of the calls. */
    update: <Result>(change: (state: State) => Result) =>
      lock(key, async () => {
        const before = await storage.getItem(key);
        const state: State = before
          ? JSON.parse(before)
          : {
              installation: newId(),
              revision: 0,
              tags: {},
              sessionAt: 0,
              queue: [],
              quietUntil: 0,
              shown: [],
            };
        const result = change(state);
        const after = JSON.stringify(state);
        if (after !== before) await storage.setItem(key, after);
        return result;
      }),
    sendAlone: <Result>(work: () => Promise<Result>) => lock(`${key}:sending`, work),
  };
}

export type StateStore = ReturnType<typeof openState>;
