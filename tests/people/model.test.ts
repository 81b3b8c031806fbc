import fc from 'fast-check';
import { createApp, settled } from '../support/index.ts';
import { createWorld, steps, STRANGER } from './model-steps.ts';

// For a longer search: MODEL_SEED=7 MODEL_RUNS=300 npm test -- people/model
const seed = Number(process.env.MODEL_SEED ?? 2);
const numRuns = Number(process.env.MODEL_RUNS ?? 10);

const USERS = ['ana', 'bea', 'cid'];
const KEYS = ['name', 'plan', 'constructor'];

const weights = { login: 4, importRow: 3, stranger: 5, logout: 2, userTags: 4, refreshToken: 2 };
const kinds = [...Object.keys(steps), 'send'].flatMap((kind) => Array(weights[kind] ?? 1).fill(kind));

const anyStep = fc.record({
  kind: fc.constantFrom(...kinds),
  phone: fc.nat(2),
  user: fc.constantFrom(...USERS),
  /** For each key. */
  changes: fc.tuple(...KEYS.map(() => fc.constantFrom('keep', 'keep', 'set', 'set', 'delete'))),
  /** Picks among the ways to do a step. */
  other: fc.nat(19),
  attempt: fc.record({
    login: fc.constantFrom('none', 'logout', 'own', 'own', 'own', 'hashAlone', 'wrongHash'),
    write: fc.constantFrom('none', 'none', 'tags', 'userTags', 'ownToken', 'newToken'),
    withSecret: fc.boolean(),
  }),
});

/** No value is written twice, so one that turns up in the wrong place names the step that it came from. */
const tagsOf = (changes, clock) =>
  Object.fromEntries(
    KEYS.map((key, index) => [key, changes[index]])
      .filter(([, change]) => change !== 'keep')
      .map(([key, change]) => [key, change === 'set' ? `step${clock}` : null]),
  );

async function expectStored({ app, model }) {
  const [{ body: devices }, { body: users }] = await Promise.all([
    app.get('/players'),
    app.get(`/apps/${app.id}/users`),
  ]);
  // As entries, since jest compares the `constructor` of objects.
  const sorted = (tags) => Object.entries(tags).toSorted(([a], [b]) => a.localeCompare(b));
  expect(
    new Map(
      devices.players.map((each) => [each.id, [each.identifier, each.external_user_id, sorted(each.tags)]]),
    ),
  ).toEqual(
    new Map([...model.devices].map(([id, each]) => [id, [each.token, each.user, sorted(each.tags)]])),
  );
  expect(new Map(users.data.map(({ identity, tags }) => [identity.external_id, sorted(tags)]))).toEqual(
    new Map([...model.users].map(([name, { tags }]) => [name, sorted(tags)])),
  );
}

const template = ['to {{ user.external_id }}', ...KEYS.map((key) => `{{ ${key} }}.`)].join('|');
const valueOf = ({ tags }, key) => (Object.hasOwn(tags, key) ? tags[key] : '');
const textFor = (device) =>
  [`to ${device.user ?? ''}`, ...KEYS.map((key) => `${valueOf(device, key)}.`)].join('|');

async function expectReached(app, target, devices) {
  const { status, body } = await app.post('/notifications', { ...target, contents: { en: template } });
  expect(status).toBe(200);
  if (body.id) await settled(app, body.id);
  const pushes = body.id ? await app.sandbox.pushes({ notificationId: body.id }) : [];
  expect(pushes.map(({ token, payload }) => `${token} ${payload.aps.alert.body}`).toSorted()).toEqual(
    devices.map((device) => `${device.token} ${textFor(device)}`).toSorted(),
  );
}

/** Sends to each user, and to whoever has each tag. */
const expectPushes = ({ app, model }) =>
  Promise.all([
    ...[...USERS, STRANGER].map((user) =>
      expectReached(app, { include_external_user_ids: [user] }, model.devicesOf(user)),
    ),
    ...KEYS.map((key) =>
      expectReached(
        app,
        { filters: [{ field: 'tag', key, relation: 'exists' }] },
        [...model.devices.values()].filter((device) => valueOf(device, key)),
      ),
    ),
  ]);

async function run(plan) {
  const world = await createWorld(await createApp());
  const story = [];
  try {
    for (const { kind, changes, ...step } of [...plan, { ...plan[0], kind: 'send' }]) {
      const tags = tagsOf(changes, ++world.clock);
      story.push(`${kind} ${JSON.stringify({ ...step, tags })}`);
      if (kind === 'send') await expectPushes(world);
      else await steps[kind](world, { ...step, tags, phone: world.phones[step.phone] });
      await expectStored(world);
    }
  } catch (cause) {
    throw new Error(`The model and the api differ after these steps:\n${story.join('\n')}`, { cause });
  }
}

// Each plan takes a second or two, which is too slow for shrinking one that fails.
const plans = fc.sample(fc.noBias(fc.array(anyStep, { minLength: 60, maxLength: 60 })), { seed, numRuns });

test.concurrent.each(plans.map((plan, index) => [index, plan]))(
  'pushes and tags reach their user and nobody else, in random plan %d',
  (_, plan) => run(plan),
);
