import type { RuleOptions } from '@pushmesh/sandbox';
import type { Fault, Trial } from '../trial.ts';
import { until } from '../wait.ts';

const ownFault = (name: string, run: Fault['run']): Fault => ({ name, ownAppOnly: true, run });

/** From some way into the campaign, the providers meet every push of the app like this. */
const storm = (name: string, rule: RuleOptions) =>
  ownFault(name, async (trial) => {
    const script = await trial.script({ ...rule, after: trial.random(0, 150) });
    trial.load.start();
    await until('the storm', script.hits);
    await trial.pause(1000, 2500);
    await script.clear();
  });

/** Does `harm` to the connections of both keys, again and again, while answers are slow. */
async function harass(trial: Trial, harm: (credential: string) => Promise<unknown>) {
  const slow = await trial.script({ delayMs: 100 });
  trial.load.start();
  await until('pushes', slow.hits);
  for (let round = 0; round < 8; round++) {
    for (const credential of trial.tenant.credentials) await harm(credential);
    await trial.pause(50, 500);
  }
  await slow.clear();
}

export const outsideFaults = [
  ownFault('goaway', (trial) => harass(trial, (credential) => trial.rig.sandbox.goAway(credential))),
  ownFault('connection-drop', async (trial) => {
    const held = await trial.script({ hold: true, after: trial.random(0, 150) });
    trial.load.start();
    await until('pushes in flight', async () => (await held.hits()) > 20);
    // Both before and after, since pushes go on meanwhile.
    await trial.excusePushes();
    for (const credential of trial.tenant.credentials)
      await trial.rig.sandbox.goAway(credential, { abrupt: true });
    await trial.excusePushes();
    await held.clear();
  }),
  ownFault('stream-limits', async (trial) => {
    const { sandbox } = trial.rig;
    const limits = [0, 1, 3, 20, 500];
    await harass(trial, (credential) => sandbox.limitStreams(credential, limits[trial.random(0, 4)]!));
    for (const credential of trial.tenant.credentials) await sandbox.limitStreams(credential, 100);
  }),
  storm('stall', { fault: 'stall' }),
  storm('storm-429', { status: 429, reason: 'TooManyRequests', headers: { 'retry-after': '3' } }),
  storm('storm-5xx', { status: 503, reason: 'UNAVAILABLE' }),
  ownFault('wrong-credential', async (trial) => {
    const { sandbox } = trial.rig;
    const { credentials, platform, id } = trial.tenant;
    const refused = async (credential: string) =>
      (await sandbox.pushes({ credential })).some(({ status }) => status === 403);
    for (const credential of credentials) await sandbox.revoke(credential);
    trial.load.start();
    await until('a refused key', () => refused(credentials[0]!));
    await trial.pause(1000, 3000);
    // Apple's key is replaced, while Google's comes back to life without a word.
    await platform.put(`apps/${id}`, { json: (await sandbox.issueApns()).fields });
    await sandbox.restore(credentials[1]!);
  }),
  ownFault('receiver-outage', async (trial) => {
    const failure: RuleOptions = trial.random(0, 1) ? { status: 503 } : { fault: 'reset' };
    const outage = await trial.tenant.inbox.script({ ...failure, after: trial.random(0, 10) });
    trial.load.start();
    await until('the outage', outage.hits);
    await trial.pause(1000, 3000);
    await outage.clear();
  }),
];
