import { createVapidKeys } from '@pushmesh/providers';

/**
 * What the contract suite needs in order to try each provider against its simulator.
 *
 * - `issue` makes a new credential. `fields` go into an app, and `credential` is its name at the simulator.
 * - `secretField` is the field that must never be shown.
 * - `device` turns a simulated device's options into a row for `POST /players/bulk`.
 */
export const examples = {
  apns: {
    issue: (sandbox) => sandbox.issueApns(),
    secretField: 'apns_p8',
    device: (sandbox, options) => sandbox.devices(1, { ...options, platform: 'ios' })[0],
  },
  fcm: {
    issue: (sandbox) => sandbox.issueFcm(),
    secretField: 'fcm_v1_service_account_json',
    device: (sandbox, options) => sandbox.devices(1, { ...options, platform: 'android' })[0],
  },
  webpush: {
    issue() {
      const { publicKey, privateKey } = createVapidKeys();
      return {
        credential: publicKey,
        fields: { vapid_public_key: publicKey, vapid_private_key: privateKey },
      };
    },
    secretField: 'vapid_private_key',
    device: (sandbox, options) => sandbox.devices(1, { ...options, platform: 'web' })[0],
  },
};
