import { randomUUID } from 'node:crypto';
import { Notification, Provider } from '@parse/node-apn';
import { simulatorCredential, type ApnsCredential } from '@pushmesh/providers';
import { BODY, inBatches, TITLE, tokenOf } from '../workload.ts';
import { serveLoop, settings } from './peer.ts';

const { privateKeyPem, teamId, bundleId } = (await simulatorCredential('apns')) as ApnsCredential;
const { hostname, port } = new URL(settings.PUSHMESH_APNS_URL);
const provider = new Provider({
  token: { key: privateKeyPem, keyId: 'BENCHKEY01', teamId },
  address: hostname,
  port: Number(port),
  manageChannelsAddress: hostname,
  manageChannelsPort: Number(port),
});

await serveLoop((count) => {
  const tokens = Array.from({ length: count }, (_, index) => tokenOf(index));
  const notification = new Notification({
    topic: bundleId,
    pushType: 'alert',
    alert: { title: TITLE, body: BODY },
    sound: 'default',
    mutableContent: true,
    payload: { pm_msg_id: randomUUID() },
  });
  // Four calls in flight keep its connection full without passing the stream limit.
  return () =>
    inBatches(count, 250, 4, async (indexes) => {
      const { failed } = await provider.send(
        notification,
        indexes.map((index) => tokens[index]!),
      );
      if (failed.length > 0) throw new Error(`node-apn failed: ${JSON.stringify(failed[0])}`);
    });
});
