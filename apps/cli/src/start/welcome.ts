import { firstAdminPath } from '../admin-link.ts';
import { apiClient } from '../api-client.ts';
import type { Platform } from '../local/platform.ts';
import { createSandboxApp } from '../sandbox-app.ts';

const APP_KEY_FILE = 'sandbox-app-key';
const DEVICES = { receives: 14, clicks: 4, silent: 2 };
const FIRST_PUSH = { included_segments: ['Subscribed Users'], contents: { en: 'Hello from pushmesh' } };

const shellQuoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** The kept key is void once it is revoked, or when DATABASE_URL names another database. */
export async function hasKeptKey({ apiUrl, folder }: Platform, file: string) {
  const key = folder.read(file);
  if (!key) return false;
  const { statusCode } = await apiClient(apiUrl, key).get('notifications/stats', { throwHttpErrors: false });
  return statusCode !== 401;
}

/** Says where the platform is and how to try it. A key is shown only by the start that makes the sandbox app. */
export async function welcome(platform: Platform): Promise<string> {
  const { apiUrl, folder, platformKey } = platform;
  const isFirst = !(await hasKeptKey(platform, APP_KEY_FILE));
  if (isFirst) folder.write(APP_KEY_FILE, await createSandboxApp(platform, 'Sandbox', DEVICES));

  const shown = (name: string) => (isFirst ? folder.read(name) : `$(cat ${shellQuoted(folder.path(name))})`);
  const curl = (path: string) =>
    `curl ${apiUrl}/api/v1/${path} -H "Authorization: Bearer ${shown(APP_KEY_FILE)}"`;
  const adminPath = await firstAdminPath(apiClient(apiUrl, platformKey));
  return `
pushmesh is ready at ${apiUrl}

  Platform key     ${folder.read('platform-key') === platformKey ? shown('platform-key') : '$PUSHMESH_PLATFORM_KEY'}
  Sandbox app key  ${shown(APP_KEY_FILE)}
  Data and keys    ${folder.path()}

${adminPath ? 'Open the dashboard and create its first admin (the link works once)' : 'Open the dashboard'}:

  ${apiUrl}${adminPath ?? ''}

Send a push to the sandbox app's simulated devices:

  ${curl('notifications')} -H 'Content-Type: application/json' -d ${shellQuoted(JSON.stringify(FIRST_PUSH))}

See how many received and clicked it:

  ${curl('notifications/stats')}
`;
}
