import { createLogger, parseSettings, runService, serviceSettings, startMonitor } from '@pushmesh/runtime';
import { openStore, pingDatabase } from '@pushmesh/store';

await runService(async () => {
  const settings = parseSettings(serviceSettings);
  const log = createLogger('webhook-sender', settings.LOG_LEVEL);
  const store = await openStore(settings);
  const monitor = await startMonitor(settings.HOST, settings.PORT, () => pingDatabase(store.db));
  return { log, url: monitor.url, stop: () => store.db.$disconnect() };
});
