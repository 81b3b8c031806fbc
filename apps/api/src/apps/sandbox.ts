import type { Context } from '../context.ts';
import { ApiError } from '../http/errors.ts';

export function requireSimulator({ settings }: Context): void {
  if (settings.PUSHMESH_SIMULATOR_URL) return;
  const hint =
    'Run `pushmesh serve sandbox` and set PUSHMESH_SIMULATOR_URL, or use an app with real credentials.';
  throw new ApiError(
    400,
    'no_simulator',
    'Sandbox apps need the simulators, and none are set up',
    hint,
    'sandbox',
  );
}
