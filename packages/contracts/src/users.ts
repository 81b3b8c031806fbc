import { z } from 'zod';
import { appParams, externalUserId, integer, text, uuid } from './fields.ts';
import type { DeviceType } from './platforms.ts';
import { playerFields, tagChanges } from './players.ts';
import { appKey, defineRoute, successBody } from './route.ts';

// OneSignal's user model, as a view over devices: a subscription is a device, and a user is the devices that
// share an external id.

export const subscriptionTypes = {
  iOSPush: 0,
  AndroidPush: 1,
  ChromePush: 5,
  SafariLegacyPush: 7,
  FirefoxPush: 8,
  SafariPush: 17,
} as const satisfies Record<string, DeviceType>;
type SubscriptionType = keyof typeof subscriptionTypes;
const typeNames = Object.keys(subscriptionTypes) as SubscriptionType[];

const subscriptionFields = playerFields
  .pick({
    notification_types: true,
    device_model: true,
    device_os: true,
    app_version: true,
    test_type: true,
    web_auth: true,
    web_p256: true,
  })
  .extend({
    type: z
      .enum(typeNames, {
        error: ({ input }) => `${JSON.stringify(input)} is not supported; use one of ${typeNames.join(', ')}`,
      })
      .nullish(),
    token: playerFields.shape.identifier,
    enabled: z.boolean().nullish(),
    sdk: playerFields.shape.sdk_versao,
    session_count: integer(0).nullish(),
  });
export type PushSubscriptionFields = z.output<typeof subscriptionFields>;

const newSubscription = subscriptionFields.extend({
  id: uuid.nullish(),
  type: subscriptionFields.shape.type.unwrap().unwrap(),
  token: playerFields.shape.identifier.unwrap().unwrap(),
});
export type NewPushSubscription = z.output<typeof newSubscription>;

const userProperties = playerFields
  .pick({ tags: true, language: true, timezone_id: true, country: true })
  .extend({ first_active: integer(0, 1e11).nullish(), last_active: integer(0, 1e11).nullish() });
export type UserProperties = z.output<typeof userProperties>;

const ONLY_EXTERNAL_ID = 'only the alias "external_id" is supported';
const identity = z.strictObject(
  { external_id: externalUserId.refine((id) => id !== '', 'must not be empty') },
  ONLY_EXTERNAL_ID,
);

const subscriptionView = z.object({
  id: z.string(),
  app_id: z.string(),
  type: z.enum(typeNames),
  token: z.string(),
  enabled: z.boolean(),
  notification_types: z.number().nullable(),
  session_count: z.number(),
  sdk: z.string().nullable(),
  device_model: z.string().nullable(),
  device_os: z.string().nullable(),
  app_version: z.string().nullable(),
  test_type: z.number().nullable(),
});
export type PushSubscriptionView = z.infer<typeof subscriptionView>;

const identityView = z.object({ identity: z.object({ external_id: z.string() }) });
const userView = identityView.extend({
  properties: z.object({
    tags: z.record(z.string(), z.string()),
    language: z.string().optional(),
    timezone_id: z.string().optional(),
    country: z.string().optional(),
    first_active: z.number().optional(),
    last_active: z.number().optional(),
  }),
  subscriptions: z.array(subscriptionView),
});
export type UserView = z.infer<typeof userView>;

const ofUser = {
  path: '/apps/:app_id/users/by/external_id/:external_id',
  access: appKey('players:write'),
  params: appParams.extend({ external_id: text(256) }),
};

export const createUser = defineRoute({
  method: 'post',
  path: '/apps/:app_id/users',
  summary: 'Register devices for a user, and set the properties of all that the user has',
  access: appKey('players:write'),
  params: appParams,
  body: z.object({
    identity,
    properties: userProperties.nullish(),
    subscriptions: z.array(newSubscription).max(100).nullish(),
  }),
  status: 201,
  response: userView,
});

export const getUser = defineRoute({
  ...ofUser,
  method: 'get',
  summary: 'Read a user',
  access: appKey('players:read'),
  response: userView,
});

export const updateUser = defineRoute({
  ...ofUser,
  method: 'patch',
  summary: "Set properties on all of a user's devices",
  body: z.object({ properties: userProperties.nullish() }),
  status: 202,
  response: userView.pick({ properties: true }),
});

export const tagUser = defineRoute({
  ...ofUser,
  method: 'put',
  path: '/apps/:app_id/users/:external_id',
  summary: "Set tags on all of a user's devices",
  body: z.object({ tags: tagChanges }),
  response: successBody,
  repeat: 'safe',
});

export const deleteUser = defineRoute({
  ...ofUser,
  method: 'delete',
  summary: 'Erase a user: their devices, their events, and their id wherever it is stored',
  response: successBody,
});

export const createPushSubscription = defineRoute({
  ...ofUser,
  method: 'post',
  path: `${ofUser.path}/subscriptions`,
  summary: 'Register a device for a user',
  body: z.object({ subscription: newSubscription }),
  status: 201,
  response: z.object({ subscription: subscriptionView }),
});

const ofSubscription = {
  path: '/apps/:app_id/subscriptions/:id',
  access: appKey('players:write'),
  params: appParams.extend({ id: uuid }),
  response: successBody,
};

export const updatePushSubscription = defineRoute({
  ...ofSubscription,
  method: 'patch',
  summary: 'Update a device. Fields left out keep their value.',
  body: z.object({ subscription: subscriptionFields }),
});

export const deletePushSubscription = defineRoute({
  ...ofSubscription,
  method: 'delete',
  summary: 'Delete a device',
  status: 202,
});

export const transferPushSubscription = defineRoute({
  ...ofSubscription,
  method: 'patch',
  path: `${ofSubscription.path}/owner`,
  summary: 'Give a device to a user',
  body: z.object({ identity }),
  response: identityView,
});
