import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { LinkView, OperatorView } from '@pushmesh/contracts';
import { ConfigError, parseSettings, secretSetting } from '@pushmesh/runtime';
import type { Got } from 'got';
import { z } from 'zod';
import { apiClient } from './api-client.ts';

const settingsSchema = z.object({
  PUSHMESH_URL: z.url().default('http://127.0.0.1:3000'),
  PUSHMESH_PLATFORM_KEY: secretSetting.optional(),
  PUSHMESH_DATA_DIR: z.string().default('.pushmesh'),
});

/** Undefined once an admin can sign in. */
export async function firstAdminPath(api: Got): Promise<string | undefined> {
  const operators = await api.get('operators').json<OperatorView[]>();
  if (operators.some(({ admin, invited }) => admin && !invited)) return undefined;
  return (await api.post('operators/first-link').json<LinkView>()).path;
}

async function adminPathFor(api: Got, email: string): Promise<string> {
  const operators = await api.get('operators').json<OperatorView[]>();
  const known = operators.find((operator) => operator.email === email.trim().toLowerCase());
  if (!known) {
    const json = { email, name: email.split('@')[0], admin: true };
    return (await api.post('operators', { json }).json<{ link: LinkView }>()).link.path;
  }
  // The old password ends before the account gains anything.
  const { path } = await api.post(`operators/${known.id}/reset`).json<LinkView>();
  await api.patch(`operators/${known.id}`, { json: { admin: true } });
  return path;
}

function keptPlatformKey(dataFolder: string): string {
  const file = join(dataFolder, 'platform-key');
  if (existsSync(file)) return readFileSync(file, 'utf8').trim();
  throw new ConfigError(`Set PUSHMESH_PLATFORM_KEY: \`pushmesh start\` has kept none in ${dataFolder}.`);
}

export async function printAdminLink(email: string | undefined): Promise<void> {
  const settings = parseSettings(settingsSchema);
  const url = settings.PUSHMESH_URL.replace(/\/$/, '');
  const api = apiClient(url, settings.PUSHMESH_PLATFORM_KEY ?? keptPlatformKey(settings.PUSHMESH_DATA_DIR));
  const path = await (email ? adminPathFor(api, email) : firstAdminPath(api));
  if (!path)
    throw new ConfigError('There is an admin already. Give an email to add another, or to reset one.');
  console.log(url + path);
}
