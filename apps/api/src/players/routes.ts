import {
  bulkPlayer,
  deletePlayer,
  getPlayer,
  listPlayers,
  registerPlayer,
  registerPlayers,
  startSession,
  updatePlayer,
} from '@pushmesh/contracts';
import type { App } from '@pushmesh/store/apps';
import { groupCommit } from '@pushmesh/store/db';
import {
  changeDevices,
  deleteDevice,
  findDevice,
  findDevices,
  type DeviceChange,
} from '@pushmesh/store/devices';
import type { Context } from '../context.ts';
import { ApiError, notFound } from '../http/errors.ts';
import { tryParse } from '../http/input.ts';
import type { Router } from '../http/router.ts';
import { bulkRegistration, registration, update, type Saved } from './changes.ts';
import { playerView } from './view.ts';
import { announceDeviceChange, writerOf } from './writer.ts';

export function addPlayerRoutes(router: Router, context: Context): void {
  const { db } = context;
  const commit = groupCommit((changes: DeviceChange<Saved>[]) => changeDevices(db, changes));

  async function save(app: App, change: DeviceChange<Saved>) {
    const saved = await commit(change);
    if (saved instanceof ApiError) throw saved;
    announceDeviceChange(context, app);
    return { success: true as const, ...saved };
  }

  router(registerPlayer, (call) => save(call.app, registration(writerOf(context, call), call.body)));
  router(updatePlayer, (call) => save(call.app, update(writerOf(context, call), call.params.id, call.body)));
  router(startSession, (call) =>
    save(call.app, update(writerOf(context, call), call.params.id, call.body, true)),
  );

  router(registerPlayers, async (call) => {
    const writer = writerOf(context, call);
    const changes = call.body.players.map((given): DeviceChange<Saved> => {
      const row = tryParse(bulkPlayer, given);
      if (row instanceof ApiError) return { appId: writer.appId, decide: () => ({ result: row }) };
      return bulkRegistration(writer, row);
    });
    const results = await changeDevices(db, changes);
    announceDeviceChange(context, call.app);
    return {
      ids: results.map((result) => (result instanceof ApiError ? null : result.id)),
      errors: results.flatMap((result, index) =>
        result instanceof ApiError
          ? { index, code: result.code, field: result.field, message: result.message }
          : [],
      ),
    };
  });

  router(listPlayers, async ({ app, query }) => {
    const { external_user_id: externalUserId, identifier: token, limit, offset } = query;
    const { devices, total } = await findDevices(db, app.id, { ...query, externalUserId, token });
    return { total_count: total, offset, limit, players: devices.map(playerView) };
  });

  router(getPlayer, async ({ app, params }) => {
    const device = await findDevice(db, app.id, params.id);
    if (!device) throw notFound('player');
    return playerView(device);
  });

  router(deletePlayer, async ({ app, params }) => {
    if (!(await deleteDevice(db, app.id, params.id))) throw notFound('player');
    announceDeviceChange(context, app);
    return { success: true };
  });
}
