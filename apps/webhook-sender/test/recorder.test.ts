import { EventEmitter, once } from 'node:events';
import { outcomeOf } from '../src/attempt.ts';
import { createRecorder } from '../src/recorder.ts';

function recorderWith(write) {
  const progress = new EventEmitter();
  const errors = [];
  const recorder = createRecorder({
    write,
    onError: (error) => errors.push(error.message),
    onProgress: () => progress.emit('progress'),
  });
  async function idle() {
    while (recorder.unrecorded.size > 0) await once(progress, 'progress');
  }
  return { ...recorder, errors, idle };
}

test('outcomes that come together share a write, and each is unrecorded from its start until then', async () => {
  const writes = [];
  const slow = Promise.withResolvers();
  const recorder = recorderWith(async (records) => {
    writes.push({ ids: records.map(({ id }) => id), unrecorded: [...recorder.unrecorded] });
    slow.resolve({ id: 'slow' });
  });
  void recorder.record('slow', slow.promise);
  for (const id of ['a', 'b']) void recorder.record(id, Promise.resolve({ id }));
  await recorder.idle();
  expect(writes).toEqual([
    { ids: ['a', 'b'], unrecorded: ['slow', 'a', 'b'] },
    { ids: ['slow'], unrecorded: ['slow'] },
  ]);
});

test('an attempt or a write that throws is reported, and leaves nothing to wait for', async () => {
  const recorder = recorderWith(() => Promise.reject(new Error('not written')));
  void recorder.record('a', Promise.reject(new Error('not signed')));
  void recorder.record('b', Promise.resolve({ id: 'b' }));
  await recorder.idle();
  expect(recorder.errors).toEqual(['not signed', 'not written']);
});

test.each([
  [{ outcome: 'delivered' }, 1, { status: 'delivered', attempts: 2, retryInMs: null }],
  [{ outcome: 'refused' }, 0, { status: 'pending', attempts: 1, retryInMs: 5000 }],
  [{ outcome: 'refused' }, 1, { status: 'given_up', attempts: 2, retryInMs: null }],
  [{ outcome: 'refused', probe: true }, 1, { status: 'pending', attempts: 1, retryInMs: 0 }],
])('%j after %i of two attempts is recorded as %j', (view, attempts, outcome) => {
  expect(outcomeOf({ format: 'standard', maxAttempts: 2 }, { attempts }, { view }, undefined)).toEqual(
    outcome,
  );
});
