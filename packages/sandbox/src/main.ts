import { readFile } from 'node:fs/promises';
import {
  ConfigError,
  createLogger,
  parseSettings,
  serviceSettings,
  urlSetting,
  type Logger,
  runService,
} from '@pushmesh/runtime';
import { z } from 'zod';
import { ensureCertificate } from './certificate.ts';
import { startSandbox } from './server.ts';

const settingsSchema = serviceSettings.pick({ HOST: true, PORT: true, LOG_LEVEL: true }).extend({
  PUSHMESH_SANDBOX_CERT: z.string().optional(),
  PUSHMESH_SANDBOX_KEY: z.string().optional(),
  PUSHMESH_DATA_DIR: z.string().default('.pushmesh'),
  PUSHMESH_URL: urlSetting(/^https?$/, 'http://127.0.0.1:3000').default('http://127.0.0.1:3000'),
});

async function certificatePaths(settings: z.output<typeof settingsSchema>, log: Logger) {
  const { PUSHMESH_SANDBOX_CERT: certPath, PUSHMESH_SANDBOX_KEY: keyPath } = settings;
  if (certPath && keyPath) return { certPath, keyPath };
  if (certPath || keyPath)
    throw new ConfigError('Set both PUSHMESH_SANDBOX_CERT and PUSHMESH_SANDBOX_KEY, or neither.');
  const paths = await ensureCertificate(settings.PUSHMESH_DATA_DIR);
  log.info(`Start the other services with NODE_EXTRA_CA_CERTS=${paths.certPath}`);
  return paths;
}

const readPem = (setting: string, path: string) =>
  readFile(path).catch((error: Error) => {
    throw new ConfigError(`${setting}: ${error.message}`);
  });

await runService(async () => {
  const settings = parseSettings(settingsSchema);
  const log = createLogger('sandbox', settings.LOG_LEVEL);
  const { certPath, keyPath } = await certificatePaths(settings, log);
  return startSandbox({
    host: settings.HOST,
    port: settings.PORT,
    cert: await readPem('PUSHMESH_SANDBOX_CERT', certPath),
    key: await readPem('PUSHMESH_SANDBOX_KEY', keyPath),
    apiUrl: settings.PUSHMESH_URL.replace(/\/$/, ''),
    log,
  });
});
