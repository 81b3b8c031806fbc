// What the released version is made to store. Each part has an app of its own, and returns what the tests must know.
import { waitFor } from '../support/wait.ts';

const everyone = { included_segments: ['All'] };
const to = (...devices) => ({ include_player_ids: devices.map(({ id }) => id) });
const tagIs = (key, value) => [{ field: 'tag', key, relation: '=', value }];
const inHalfAnHour = () => new Date(Date.now() + 1_800_000).toISOString();

/** The calls of `client`, each giving its answer's body and throwing unless that is a success. */
function strict(client) {
  const call =
    (method) =>
    async (...args) => {
      const { status, body, text } = await client[method](...args);
      if (status >= 300) throw new Error(`${method} ${args[0]} answered ${status}: ${text}`);
      return body;
    };
  return Object.fromEntries(
    ['get', 'post', 'put', 'patch', 'delete'].map((method) => [method, call(method)]),
  );
}

async function createApp(release, name, fields = {}) {
  const created = await release.platform.post('/apps', {
    name,
    sandbox: true,
    identity_verification: false,
    ...fields,
  });
  const { id, basic_auth_key: key } = created;
  const api = strict(release.client(key));
  const app = {
    ...api,
    created,
    id,
    key,
    /** Notes a GET, whose answer is saved once everything is in place. */
    ask: (subject, path) => release.questions.push({ subject, key, path }),
    async addDevice(fields = {}, options = {}) {
      const [row] = release.sandbox.devices(1, { appId: id, behaviour: 'silent', ...options });
      await api.post('/players/bulk', { players: [{ ...row, ...fields }] });
      return row;
    },
    async addDevices(count) {
      const players = release.sandbox.devices(count, { appId: id, behaviour: 'silent' });
      await api.post('/players/bulk', { players });
      return players;
    },
    addSegment: async (name, filters) => (await api.post(`/apps/${id}/segments`, { name, filters })).id,
    async send(fields) {
      const sent = await api.post('/notifications', { contents: { en: 'Hello' }, ...fields });
      app.ask('notifications', `/notifications/${sent.id}`);
      return sent.id;
    },
    until: (path, condition) => waitFor(async () => condition(await api.get(path))),
    async sendAndSettle(fields) {
      const sent = await app.send(fields);
      await app.until(`/notifications/${sent}`, ({ completed_at }) => completed_at);
      return sent;
    },
    askHistory(sent, ...devices) {
      for (const device of devices) app.ask('histories', `/notifications/${sent}/players/${device.id}`);
    },
  };
  release.questions.push(
    { subject: 'apps', path: `/apps/${id}` },
    { subject: 'apps', path: `/apps/${id}/keys` },
  );
  return app;
}

async function people(release) {
  const app = await createApp(release, 'People', { identity_verification: true });
  const as = (user, tags) => ({ external_user_id: user, tags });
  const devices = {
    anaPhone: await app.addDevice(as('ana', { plan: 'pro', name: 'Ana', theme: 'dark', beta: '1' })),
    anaTablet: await app.addDevice(as('ana', { plan: 'pro', name: 'Ana', theme: 'light' }), {
      platform: 'android',
    }),
    anaOptedOut: await app.addDevice({ ...as('ana', { plan: 'pro', name: 'Ana' }), notification_types: -2 }),
    bea: await app.addDevice({
      ...as('bea', { plan: 'free', 'a "b"': 'ç' }),
      language: 'pt',
      timezone: -10800,
    }),
    caioTagged: await app.addDevice(as('caio', { plan: 'pro' })),
    caioUntagged: await app.addDevice(as('caio', {})),
    anonymous: await app.addDevice({ tags: { plan: 'pro' } }),
    loggedOut: await app.addDevice(as('dora', { plan: 'free' })),
  };
  await app.put(`/players/${devices.loggedOut.id}`, { external_user_id: '' });

  const [kept, deleted, changed] = release.sandbox.devices(3, { appId: app.id, behaviour: 'silent' });
  const imported = {
    columns: ['id', 'identifier', 'device_type', 'external_user_id', 'tags', 'session_count'],
    rows: [kept, deleted, changed].map(({ id, identifier }, n) => [
      id,
      identifier,
      '0',
      `imported-${n}`,
      '{"plan":"pro"}',
      '7',
    ]),
  };
  await app.post('/players/import', imported);
  await app.delete(`/players/${deleted.id}`);
  await app.put(`/players/${changed.id}`, { tags: { plan: 'trial' } });
  Object.assign(devices, { imported: kept, importedThenChanged: changed });

  // The same user id in another app is somebody else.
  const neighbour = await createApp(release, 'Neighbour');
  await neighbour.addDevice(as('ana', { plan: 'none' }));
  for (const each of [app, neighbour]) each.ask('devices', '/players');

  const readOnly = await release.platform.post(`/apps/${app.id}/keys`, {
    name: 'Reader',
    scopes: ['players:read'],
  });
  await app.addSegment('Pro', tagIs('plan', 'pro'));
  await app.addSegment('Dark', tagIs('theme', 'dark'));
  const goneSegment = await app.addSegment('Gone', tagIs('plan', 'free'));
  const template = await app.post('/templates', {
    name: 'Greeting',
    contents: { en: 'Hi {{ name }}', pt: 'Oi' },
  });
  app.ask('segments', `/apps/${app.id}/segments`);
  app.ask('templates', '/templates');

  const later = (fields) => app.send({ send_after: inHalfAnHour(), ...fields });
  const scheduled = {
    toSegments: await later({ included_segments: ['Pro'], excluded_segments: ['Dark'] }),
    toDeletedSegment: await later({ included_segments: ['Gone'] }),
    toFilters: await later({
      filters: tagIs('plan', 'pro'),
      isAndroid: true,
      throttle_rate_per_minute: 6000,
    }),
    toUsers: await later({
      include_external_user_ids: ['ana', 'nobody'],
      template_id: template.id,
      contents: undefined,
    }),
    toPlayers: await later({ ...to(devices.bea), ttl: 86_400 }),
  };
  const canceled = await later(everyone);
  await app.delete(`/notifications/${canceled}`);
  app.askHistory(canceled, devices.bea);
  await app.send({
    ...everyone,
    send_after: '2099-01-01',
    delayed_option: 'timezone',
    delivery_time_of_day: '9:00AM',
  });
  await app.delete(`/apps/${app.id}/segments/${goneSegment}`);

  return {
    id: app.id,
    key: app.key,
    identitySecret: app.created.identity_secret,
    readOnly,
    neighbour: { id: neighbour.id, key: neighbour.key },
    devices,
    imported,
    scheduled,
    canceled,
  };
}

async function inApp(release) {
  const app = await createApp(release, 'In-app');
  const devices = {
    pro: await app.addDevice({ tags: { plan: 'pro' } }),
    free: await app.addDevice({ tags: { plan: 'free' } }, { platform: 'android' }),
  };
  const add = (name, fields) => app.post('/inapp/messages', { name, contents: { en: name }, ...fields });
  const segments = {};
  for (const name of ['Kept', 'Deleted', 'Replaced']) {
    segments[name] = await app.addSegment(name, tagIs('plan', 'pro'));
    await add(name, { included_segments: [name] });
  }
  await add('Not deleted', { ...everyone, excluded_segments: ['Deleted'] });
  await add('Filtered', { filters: tagIs('plan', 'free'), isAndroid: true });
  await add('Paused', { ...everyone, paused: true });
  const shown = await add('Shown once', { ...everyone, buttons: [{ id: 'ok', text: { en: 'OK' } }] });
  await app.post('/inapp/events', {
    app_id: app.id,
    player_id: devices.pro.id,
    message_id: shown.id,
    display_id: 'first',
    type: 'click',
    button_id: 'ok',
  });
  for (const name of ['Deleted', 'Replaced']) await app.delete(`/apps/${app.id}/segments/${segments[name]}`);
  await app.addSegment('Replaced', tagIs('plan', 'free'));
  app.ask('in-app messages', '/inapp/messages');
  return { id: app.id, key: app.key, devices };
}

async function history(release) {
  const app = await createApp(release, 'History', { frequency_cap: { count: 2, seconds: 86_400 } });
  const web = { platform: 'web', vapidPublicKey: app.created.vapid_public_key };
  const devices = {
    receives: await app.addDevice({}, { behaviour: 'receives' }),
    clicks: await app.addDevice({}, { behaviour: 'clicks', platform: 'android' }),
    silent: await app.addDevice({ external_user_id: 'eva' }),
    silentToo: await app.addDevice({ external_user_id: 'eva' }),
    browser: await app.addDevice({}, web),
    dead: await app.addDevice({}, { behaviour: 'dead' }),
    refused: await app.addDevice(),
    optedOut: await app.addDevice({ notification_types: -2 }),
  };
  await release.sandbox.script({
    token: devices.refused.identifier,
    times: 1,
    status: 400,
    reason: 'BadPriority',
  });
  const campaign = await app.sendAndSettle({ ...everyone, name: 'Sale', contents: { pt: 'Oi', en: 'Hi' } });
  await app.until(
    `/notifications/${campaign}`,
    ({ received, converted }) => received === 2 && converted === 1,
  );
  app.askHistory(campaign, ...Object.values(devices));
  const { cursor } = await waitFor(async () => {
    const page = await app.get('/receipts');
    return page.data.length === 3 && page;
  });

  // Eva and the browser reach the cap, and then Eva is left out for it.
  const marketing = { priority: 'marketing' };
  await app.sendAndSettle({ ...marketing, include_external_user_ids: ['eva'] });
  await app.sendAndSettle({ ...marketing, ...to(devices.browser) });
  app.askHistory(await app.sendAndSettle({ ...marketing, ...to(devices.silent) }), devices.silent);

  const request = { ...to(devices.receives), contents: { en: 'Once' }, idempotency_key: 'order-1' };
  const answer = await app.post('/notifications', request);
  await app.until(`/notifications/${answer.id}`, ({ received, completed_at }) => received && completed_at);
  await app.until(`/receipts?since=${cursor}`, ({ data }) => data.length === 1);

  const pushes = await release.sandbox.pushes({ notificationId: campaign });
  const receiptOf = ({ id }) => ({
    app_id: app.id,
    notification_id: campaign,
    player_id: id,
    evento: 'recebido',
    rcpt: pushes.find(({ playerId }) => playerId === id).proof,
  });
  const hour = (offset) => new Date(Date.now() + offset * 3_600_000).toISOString();
  app.ask('notifications', '/notifications');
  app.ask('notifications', `/notifications?updatedSince=${hour(-1)}`);
  app.ask('statistics', `/notifications/stats?from=${hour(-2)}&to=${hour(0.1)}`);
  app.ask('histories', `/players/${devices.silent.id}/notifications`);
  app.ask('receipts', '/receipts');
  app.ask('receipts', `/receipts?since=${cursor}`);
  app.ask('devices', '/players');
  return {
    id: app.id,
    key: app.key,
    devices,
    campaign,
    cursor,
    idempotent: { request, answer },
    receipts: { sent: receiptOf(devices.receives), unsent: receiptOf(devices.silent) },
  };
}

async function webhooks(release) {
  const app = await createApp(release, 'Webhooks');
  const endpoints = {};
  async function subscribe(name, fields = {}, status = 500) {
    const inbox = release.sandbox.inbox(name);
    await inbox.script({ status });
    const { id, secret } = await app.post('/webhooks', {
      url: inbox.url,
      eventTypes: [`order.${name}`],
      ...fields,
    });
    endpoints[name] = { id, secret, events: [] };
    app.ask('webhooks', `/webhooks/${id}/deliveries?limit=3`);
  }
  async function publish(name, count = 1) {
    for (let n = 0; n < count; n++)
      endpoints[name].events.push((await app.post('/events', { type: `order.${name}`, data: { n } })).id);
  }
  const attempted = (name) =>
    app.until(`/webhooks/${endpoints[name].id}/deliveries`, ({ data }) =>
      data.every(({ attempts }) => attempts[0]),
    );

  const sender = release.service('webhook-sender');
  await sender.stop();
  await subscribe('delivered', {}, 200);
  await subscribe('retrying', { format: 'mosaqo' });
  await subscribe('batched', { batchSize: 10 });
  await subscribe('abandoned', { maxAttempts: 1 });
  await subscribe('broken');
  for (const [name, count] of Object.entries({
    delivered: 1,
    retrying: 1,
    batched: 3,
    abandoned: 1,
    broken: 20,
  }))
    await publish(name, count);
  await sender.start();
  for (const name of ['delivered', 'retrying', 'batched', 'abandoned']) await attempted(name);
  await app.until(`/webhooks/${endpoints.broken.id}`, ({ enabled }) => !enabled);
  await sender.stop();

  // With the sender away, these have had no attempt.
  await subscribe('untried', { eventTypes: ['order.untried', 'player.subscribed'] });
  const request = { type: 'order.untried', data: { n: 1 } };
  const answer = await app.post('/events', request, { headers: { 'idempotency-key': 'event-1' } });
  const inbox = release.sandbox.inbox('confirmations');
  const { segredo } = await app.put('/confirmacoes', { modo: 'webhook', url: inbox.url });
  const device = await app.addDevice({ external_user_id: 'ivo' }, { behaviour: 'clicks' });
  const { id: confirmed } = await app.post('/notifications', { ...to(device), contents: { en: 'Hi' } });
  await app.until('/confirmacoes', ({ fila_pendente }) => fila_pendente === 3);
  app.ask('webhooks', '/webhooks');
  app.ask('webhooks', '/confirmacoes');
  return {
    id: app.id,
    key: app.key,
    device,
    confirmed,
    idempotent: { request, answer },
    endpoints: { ...endpoints, confirmations: { secret: segredo } },
  };
}

async function operators(release, appId) {
  const [email, password] = ['ana@example.com', 'correct horse battery'];
  const invite = (email) =>
    release.platform.post('/operators', { email, name: 'Ana', roles: { [appId]: 'editor' } });
  const { link } = await invite(email);
  const { token } = await strict(release.client()).post('/sessions/link', { token: link.token, password });
  const unusedLink = (await invite('new@example.com')).link.token;
  release.questions.push(
    { subject: 'operators', path: '/operators' },
    { subject: 'operators', path: '/audit' },
    { subject: 'operators', path: '/me', key: token },
  );
  return { email, password, unusedLink };
}

/** Leaves sends in every state of being under way, and then kills the dispatcher. */
async function underWay(release) {
  const { sandbox, sql } = release;
  const [apns, fcm] = [await sandbox.issueApns(), await sandbox.issueFcm()];
  const real = await createApp(release, 'Real', { sandbox: false, ...apns.fields, ...fcm.fields });
  const iphone = await real.addDevice();
  await sandbox.revoke(apns.credential);
  const held = [];
  // The first is refused by the provider, and the second meets the hold.
  for (let count = 0; count < 2; count++) {
    held.push(await real.send(to(iphone)));
    await real.until(`/notifications/${held.at(-1)}/players/${iphone.id}`, ({ reason }) => reason);
    real.askHistory(held.at(-1), iphone);
  }
  release.questions.push({ subject: 'backlog', path: `/apps/${real.id}/backlog` });

  const app = await createApp(release, 'Under way');
  const devices = await app.addDevices(12);
  const [retried, quick, slow] = devices;
  await sandbox.script({
    token: retried.identifier,
    times: 1,
    status: 429,
    headers: { 'retry-after': '1800' },
  });
  const retry = await app.send(to(retried));
  await app.until(`/notifications/${retry}/players/${retried.id}`, ({ reason }) => reason);
  app.askHistory(retry, retried);

  // Its push waits for a retry while somebody else logs in on the phone.
  const users = await createApp(release, 'Shared phone');
  const [stays, changesHands] = [
    await users.addDevice({ external_user_id: 'gil' }),
    await users.addDevice({ external_user_id: 'gil' }),
  ];
  await sandbox.script({ appId: users.id, status: 429, headers: { 'retry-after': '1800' } });
  const toGil = await users.send({ include_external_user_ids: ['gil'] });
  await users.until(`/notifications/${toGil}/players/${changesHands.id}`, ({ reason }) => reason);
  await users.put(`/players/${changesHands.id}`, { external_user_id: 'hugo' });

  await sandbox.script({ token: slow.identifier, times: 1, hold: true });
  const leased = await app.send(to(quick, slow));
  await app.until(`/notifications/${leased}`, ({ successful }) => successful === 1);
  app.askHistory(leased, quick);

  // A page of planning is 20,000 devices. To keep the dump small, this makes the first 12 a page, and stops there.
  await sql(`
    CREATE FUNCTION pause_planning() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      IF OLD.plan_cursor > 0 THEN RETURN NULL; END IF;
      NEW.plan_cursor := (SELECT max(seq) FROM devices);
      RETURN NEW;
    END $$;
    CREATE TRIGGER a_pause BEFORE UPDATE OF plan_cursor ON notifications
    FOR EACH ROW EXECUTE FUNCTION pause_planning()`);
  const stall = await sandbox.script({ appId: app.id, after: 4, hold: true });
  const halfPlanned = await app.send({ ...everyone, throttle_rate_per_minute: 240 });
  await waitFor(() => stall.hits());
  await release.service('dispatcher').kill();
  await sql('DROP FUNCTION pause_planning CASCADE');
  await app.addDevices(3);

  return {
    real: { id: real.id, key: real.key, iphone, held, apnsKeyId: apns.fields.apns_key_id },
    sharedPhone: { id: users.id, key: users.key, stays, toGil },
    underWay: { id: app.id, key: app.key, retried, slow, retry, leased, halfPlanned },
  };
}

export async function fill(running) {
  const release = { ...running, platform: strict(running.client(running.platformKey)), questions: [] };
  const facts = {
    people: await people(release),
    inApp: await inApp(release),
    history: await history(release),
    webhooks: await webhooks(release),
  };
  return {
    ...facts,
    operators: await operators(release, facts.people.id),
    ...(await underWay(release)),
    questions: release.questions,
  };
}
