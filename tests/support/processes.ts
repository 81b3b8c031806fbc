import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../apps/cli/src/local/ports.ts';
import { localRedis } from '../../apps/cli/src/local/redis.ts';
import { startServices } from '../../apps/cli/src/local/services.ts';
import { Supervisor } from '../../apps/cli/src/local/supervisor.ts';
import { sandboxClient } from '../../packages/sandbox/src/client.ts';

/** A new folder, removed at the end of the run. */
export const tempFolder = () => mkdtempSync(join(process.env.PUSHMESH_TEST_FOLDER, 'tmp-'));

/** A supervisor that keeps the logs, and whose `stop` throws if a process died: a restart must hide no crash. */
export function superviseForTests(label) {
  const logs = [];
  const deaths = [];
  const supervisor = new Supervisor({
    output(name, line) {
      logs.push({ name, line });
      if (name === 'redis' || line.startsWith('LOG:')) return;
      appendFileSync(join(process.env.PUSHMESH_TEST_FOLDER, 'services.log'), `[${label} ${name}] ${line}\n`);
    },
    death: (name, how, lines) =>
      deaths.push(`${name} of the ${label} stack died (${how}):\n${lines.join('\n')}`),
  });
  async function stop() {
    await supervisor.stop();
    if (deaths.length > 0) throw new Error(deaths.splice(0).join('\n\n'));
  }
  return { supervisor, logs, stop };
}

export async function launchRedis(supervisor) {
  const redis = await localRedis(supervisor, join(tempFolder(), 'redis'));
  await supervisor.start([redis]);
  return redis.url;
}

/** Starts a Redis and the services, and describes them in plain data that can pass between processes. */
export async function launchStack(supervisor, databaseUrl, { env = {}, ...options }) {
  const sandbox = {
    port: await freePort(),
    certPath: process.env.PUSHMESH_SANDBOX_CERT,
    keyPath: process.env.PUSHMESH_SANDBOX_KEY,
  };
  const simulatorUrl = `https://127.0.0.1:${sandbox.port}`;
  const base = {
    ...process.env,
    ...sandboxClient(simulatorUrl).providerSettings,
    DATABASE_URL: databaseUrl,
    REDIS_URL: await launchRedis(supervisor),
    PUSHMESH_PLATFORM_KEY: randomBytes(24).toString('hex'),
    PUSHMESH_SECRET_KEY: randomBytes(24).toString('hex'),
  };
  const own = typeof env === 'function' ? await env({ ...base, simulatorUrl }) : env;
  const started = await startServices(supervisor, { ...options, sandbox, env: { ...base, ...own } });
  const urls = Object.fromEntries(supervisor.children.map(({ name, url }) => [name, url]));
  return { ...started, urls };
}
