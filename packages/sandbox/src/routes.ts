import type { Connections } from './connections.ts';
import { control } from './control.ts';
import { Credentials } from './credentials.ts';
import { json, type Answer, type Request } from './exchange.ts';
import { Inboxes } from './inboxes.ts';
import { Pushes } from './pushes.ts';
import { receiptSender } from './receipts.ts';
import { replyUnder, Rules, waitUnder, type Fault } from './rules.ts';
import { apnsSimulator } from './simulators/apns.ts';
import { fcmSimulator } from './simulators/fcm.ts';
import { OAuth, oauthRefusal } from './simulators/oauth.ts';
import { webPushSimulator } from './simulators/webpush.ts';

export function createRouter(connections: Connections, apiUrl: string, secret: Buffer) {
  const rules = new Rules();
  const credentials = new Credentials();
  const inboxes = new Inboxes(rules);
  const pushes = new Pushes(rules, connections, receiptSender(apiUrl));
  const oauth = new OAuth(credentials, secret);
  const simulators = [apnsSimulator(credentials), fcmSimulator(oauth), webPushSimulator(credentials)];

  async function grantToken(request: Request) {
    const { credential, answer } = await oauth.exchange(request);
    const rule = rules.take({ credential }, true);
    await waitUnder(rule);
    return replyUnder(rule, answer, oauthRefusal);
  }

  return async (request: Request): Promise<Answer | Fault> => {
    const [, root, name = ''] = request.url.pathname.split('/');
    const simulator = simulators.find(({ pathRoot }) => pathRoot === root);
    if (simulator) return pushes.receive(simulator, request);
    switch (root) {
      case 'token':
        return grantToken(request);
      case 'inbox':
        return inboxes.receive(name, request);
      case 'control':
        return control(name, request, { connections, credentials, inboxes, pushes, rules });
      case 'healthz':
      case 'readyz':
        return json(200, { ok: true });
      default:
        return json(404, { reason: 'BadPath' });
    }
  };
}
