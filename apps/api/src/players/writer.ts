import { providerHosts } from '@pushmesh/providers';
import type { App } from '@pushmesh/store/apps';
import type { Context } from '../context.ts';
import type { Caller } from '../http/caller.ts';
import type { Writer } from './changes.ts';

export const writerOf = (context: Context, { app, caller }: { app: App; caller: Caller }): Writer => ({
  app,
  appId: app.id,
  trusted: caller.kind !== 'anonymous',
  now: new Date(),
  hosts: providerHosts(context.settings, app.sandbox),
});

export const announceDeviceChange = (context: Context, app: App) =>
  context.queues.announce(app, 'player.subscribed', 'player.unsubscribed');
