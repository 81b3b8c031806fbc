import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigError, parseSettings } from '@pushmesh/runtime';
import { z } from 'zod';
import { apiClient, apiUrlSetting } from '../api-client.ts';

const settingsSchema = z.object({
  PUSHMESH_URL: apiUrlSetting,
  PUSHMESH_PLATFORM_KEY: z.string().optional(),
  PUSHMESH_KEY: z.string().optional(),
  PUSHMESH_DATA_DIR: z.string().default('.pushmesh'),
});

export const apiUrl = () => parseSettings(settingsSchema).PUSHMESH_URL;

/** The key in that variable, or else the one that `pushmesh start` has kept. */
function connectWith(variable: 'PUSHMESH_PLATFORM_KEY' | 'PUSHMESH_KEY', keptAs: string) {
  const settings = parseSettings(settingsSchema);
  const file = join(settings.PUSHMESH_DATA_DIR, keptAs);
  const key = settings[variable] ?? (existsSync(file) && readFileSync(file, 'utf8').trim());
  if (!key)
    throw new ConfigError(
      `Set ${variable}: \`pushmesh start\` has kept none in ${settings.PUSHMESH_DATA_DIR}.`,
    );
  return apiClient(settings.PUSHMESH_URL, key);
}

export const platformApi = () => connectWith('PUSHMESH_PLATFORM_KEY', 'platform-key');
export const appApi = () => connectWith('PUSHMESH_KEY', 'sandbox-app-key');
