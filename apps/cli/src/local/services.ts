import { spawn } from 'node:child_process';
import { bundleOf, serviceKinds, type ServiceKind } from '../paths.ts';
import type { Program } from './child.ts';
import { freePort, LOOPBACK } from './ports.ts';
import type { Supervisor } from './supervisor.ts';

const LANES = ['transactional', 'marketing'];

export interface ServicesOptions {
  /** The whole environment of every service. `HOST` and `PORT` are for the first api. */
  env: NodeJS.ProcessEnv;
  /** Default: all. */
  services?: readonly ServiceKind[];
  replicas?: Partial<Record<Exclude<ServiceKind, 'sandbox'>, number>>;
  /** One dispatcher for each entry, as its `PUSHMESH_LANES`. Default: one for each lane. */
  lanes?: string[];
  sandbox: { port: number; certPath: string; keyPath: string };
}

/** Where a client on this machine finds a server that listens on `host`. */
function localUrl(host: string, port: number | string) {
  const address = host === '0.0.0.0' || host === '::' ? LOOPBACK : host;
  return `http://${address.includes(':') ? `[${address}]` : address}:${port}`;
}

/**
 * Runs each service's bundle as a process, named `api`, `dispatcher-marketing`, `webhook-sender` and so on,
 * with `-2`, `-3` for further replicas. Returns the first api's URL and the services' common environment.
 */
export async function startServices(supervisor: Supervisor, options: ServicesOptions) {
  const { services = serviceKinds, replicas = {}, lanes = LANES, sandbox } = options;
  const { HOST, PORT, PUSHMESH_METRICS_PORT, ...given } = options.env;
  const api = { HOST: HOST || LOOPBACK, PORT: String(Number(PORT) || (await freePort())) };
  const apiUrl = localUrl(api.HOST, api.PORT);
  const env: NodeJS.ProcessEnv = { ...given, PUSHMESH_URL: apiUrl };
  if (services.includes('sandbox')) env.PUSHMESH_SIMULATOR_URL = `https://${LOOPBACK}:${sandbox.port}`;

  function programs(kind: ServiceKind, name: string, first: NodeJS.ProcessEnv, all?: NodeJS.ProcessEnv) {
    if (!services.includes(kind)) return [];
    const length = kind === 'sandbox' ? 1 : (replicas[kind] ?? 1);
    return Array.from({ length }, (_, index): Program => {
      const own: NodeJS.ProcessEnv = { ...env, HOST: LOOPBACK, ...all, ...(index === 0 && first) };
      return {
        name: index === 0 ? name : `${name}-${index + 1}`,
        async spawn() {
          own.PORT ??= String(await freePort());
          // A small young generation saves a third of the memory and costs no speed.
          return spawn(process.execPath, ['--max-semi-space-size=16', bundleOf(kind)], {
            env: own,
            // A terminal's Ctrl-C must reach only the supervisor, which knows the order to stop in.
            detached: true,
            stdio: ['ignore', 'pipe', 'pipe', 'ipc', supervisor.lifeline],
          });
        },
      };
    });
  }

  // Workers start last and stop first: they need the simulators, whose devices need the api.
  await supervisor.start([
    ...programs('api', 'api', { ...api, PUSHMESH_METRICS_PORT }),
    ...programs('sandbox', 'sandbox', {
      PORT: String(sandbox.port),
      PUSHMESH_SANDBOX_CERT: sandbox.certPath,
      PUSHMESH_SANDBOX_KEY: sandbox.keyPath,
    }),
  ]);
  await supervisor.start([
    ...lanes.flatMap((lane) =>
      programs(
        'dispatcher',
        lanes.length > 1 ? `dispatcher-${lane}` : 'dispatcher',
        {},
        { PUSHMESH_LANES: lane },
      ),
    ),
    ...programs('webhook-sender', 'webhook-sender', {}),
  ]);
  return { apiUrl, env };
}
