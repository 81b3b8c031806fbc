import {
  confirmationTypes,
  enableConfirmations,
  getConfirmations,
  setConfirmations,
  testConfirmations,
} from '@pushmesh/contracts';
import { readConfirmationMode, type App, type ConfirmationMode } from '@pushmesh/store/apps';
import { countStreams } from '@pushmesh/store/feeds';
import { countPendingEvents, findDestination, saveConfirmations } from '@pushmesh/store/webhooks';
import type { Context } from '../context.ts';
import { ApiError } from '../http/errors.ts';
import type { Router } from '../http/router.ts';
import { requireDeviceScope, type Endpoints } from './endpoints.ts';

const modes = { webhook: 'webhook', consulta: 'poll' } as const;
const modoOf = (mode: ConfirmationMode) => (mode === 'poll' ? 'consulta' : 'webhook');

const noDestination = () =>
  new ApiError(
    400,
    'no_destination',
    'This app has no webhook destination',
    'Give one with PUT /api/v1/confirmacoes {"url": "https://…"}; modo may be in the same call.',
    'url',
  );

export function addConfirmationRoutes(router: Router, context: Context, endpoints: Endpoints): void {
  const { db } = context;

  async function requireDestination(app: App) {
    const destination = await findDestination(db, app.id);
    if (!destination) throw noDestination();
    return destination;
  }

  router(getConfirmations, async ({ app }) => {
    const [mode, destination, streams] = await Promise.all([
      readConfirmationMode(db, app.id),
      findDestination(db, app.id),
      countStreams(db, app.id),
    ]);
    const [pending = 0] = destination ? await countPendingEvents(db, [destination.id]) : [];
    return { modo: modoOf(mode), fila_pendente: pending, streams_ativos: streams } as const;
  });

  async function newDestination(app: App, url: string) {
    const { secret, stored } = endpoints.makeSecret('pushmesh');
    return { secret, destination: { url: await endpoints.checkUrl(app, url), secrets: [stored] } };
  }

  router(setConfirmations, async ({ app, body: { modo, url }, caller }) => {
    if (url || modo === 'webhook') requireDeviceScope(caller, confirmationTypes);
    const fresh = typeof url === 'string' ? await newDestination(app, url) : undefined;
    const mode = modo ? modes[modo] : undefined;
    const saved = await saveConfirmations(db, app.id, { mode, destination: fresh?.destination });
    if (!saved) throw noDestination();
    context.apps.forget(app.id);
    if (saved.endpointId) context.queues.wakeEndpoint(saved.endpointId);
    return { ok: true, modo: modoOf(saved.mode), segredo: fresh?.secret } as const;
  });

  router(testConfirmations, async ({ app }) => endpoints.ping(app, await requireDestination(app)));

  router(enableConfirmations, async ({ app }) => {
    await endpoints.enable(await requireDestination(app));
    return { ok: true };
  });
}
