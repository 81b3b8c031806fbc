import { parseSettings, secretSetting, serviceSettings } from '@pushmesh/runtime';
import { openStore, resealSecrets } from '@pushmesh/store/db';

export async function reseal(): Promise<void> {
  const schema = serviceSettings.omit({ REDIS_URL: true }).extend({ PUSHMESH_OLD_SECRET_KEY: secretSetting });
  const { db, vault } = await openStore(parseSettings(schema));
  const count = await resealSecrets(db, vault).finally(() => db.$disconnect());
  console.log(`${count} secrets are sealed under PUSHMESH_SECRET_KEY. PUSHMESH_OLD_SECRET_KEY can go.`);
}
