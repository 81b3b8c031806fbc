import { silentWebPush } from '../answers.ts';
import { Call } from '../http/connection.ts';
import { Pools, type Pool } from '../http/pool.ts';
import type { Template } from '../payload.ts';
import type { FcmCredential, Outcome, ProviderHosts } from '../provider.ts';
import type { Sender } from '../sender.ts';
import { AccessToken } from './access-token.ts';
import { classifyFcm } from './classify.ts';
import { fcmTemplate, fcmVariantOf, type FcmVariant } from './payload.ts';

const probeBody = JSON.stringify({ validate_only: true, message: { token: 'credential-check' } });

export function fcmSender(credential: FcmCredential, hosts: ProviderHosts): Sender {
  const pools = new Pools(hosts.fcmUrl);
  const accessToken = new AccessToken(credential, hosts.googleTokenUrl);
  const path = `/v1/projects/${credential.projectId}/messages:send`;
  const headers = ['authorization', '', 'content-type', 'application/json'];

  async function send(pool: Pool, body: string): Promise<Outcome> {
    let authorization = '';
    const call = new Call(() => {
      headers[1] = authorization = accessToken.header;
      return { path, headers, body };
    });
    for (let isResend = false; ; isResend = true) {
      const fetching = accessToken.ensure();
      const failure = fetching && (await fetching);
      if (failure) return failure;

      const answer = await pool.request(call);
      const outcome = classifyFcm(answer, Date.now());
      if (outcome.kind !== 'credential') return outcome;
      if (answer.status !== 401 || isResend) {
        pool.answerQueue(answer);
        return outcome;
      }
      accessToken.discard(authorization);
    }
  }

  return {
    prepare(message, bulk) {
      const pool = pools.pick(bulk);
      const templates: Partial<Record<FcmVariant, Template>> = {};
      return (recipient, proof) => {
        const variant = fcmVariantOf(recipient);
        if (variant === 'web' && !message.body) return Promise.resolve(silentWebPush);
        const { head, tail } = (templates[variant] ??= fcmTemplate(message, variant, Date.now()));
        const target = `"${recipient.installationId ? 'fid' : 'token'}":${JSON.stringify(recipient.token)}`;
        return send(pool, `{"message":{${target}${head}${proof}${tail}}`);
      };
    },
    probe: () => send(pools.pick(false), probeBody),
    retireConnections: () => pools.retireConnections(),
  };
}
