import { scopes, type Role, type Scope } from './route.ts';

const reading = scopes.filter((scope) => scope.endsWith(':read'));

/** Devices and webhooks decide where pushes and data go, so only an admin changes them. */
export const scopesOfRole: Record<Role, readonly Scope[]> = {
  viewer: reading,
  editor: [...reading, 'notifications:write', 'segments:write', 'templates:write', 'inapp:write'],
  admin: scopes,
};
