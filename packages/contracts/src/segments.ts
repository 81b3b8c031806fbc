import { z } from 'zod';
import { appParams, name, pageFields, pageQuery, uuid } from './fields.ts';
import { everyone, filters, type FilterEntry, type Rule } from './filters.ts';
import { appKey, defineRoute, successBody } from './route.ts';

const seenThisWeek = { field: 'last_session', relation: '<', hours_ago: '168' } as const;
const byActivity: [string, Rule][] = [
  ['Active', [[seenThisWeek]]],
  ['Inactive', [[{ ...seenThisWeek, relation: '>' }]]],
  ['Engaged', [[seenThisWeek, { field: 'session_count', relation: '>', value: '4' }]]],
];

export const builtInSegments = new Map<string, Rule>([
  ['Subscribed Users', everyone],
  ['All', everyone],
  ['Total Subscriptions', everyone],
  ...byActivity.flatMap(([activity, rule]): [string, Rule][] => [
    [`${activity} Users`, rule],
    [`${activity} Subscriptions`, rule],
  ]),
]);

export const createSegment = defineRoute({
  method: 'post',
  path: '/apps/:app_id/segments',
  summary: 'Create a segment: filters saved under a name',
  access: appKey('segments:write'),
  params: appParams,
  body: z.object({ id: uuid.nullish(), name, filters }),
  status: 201,
  response: successBody.extend({ id: z.string() }),
});

export const listSegments = defineRoute({
  method: 'get',
  path: '/apps/:app_id/segments',
  summary: 'List saved segments',
  access: appKey('segments:read'),
  params: appParams,
  query: pageQuery(300),
  response: z.object({
    ...pageFields,
    segments: z.array(
      z.object({
        id: z.string(),
        app_id: z.string(),
        name: z.string(),
        filters: z.array(z.looseObject({}) as z.ZodType<FilterEntry>),
        created_at: z.string(),
        updated_at: z.string(),
        read_only: z.boolean(),
        is_active: z.boolean(),
      }),
    ),
  }),
});

export const deleteSegment = defineRoute({
  method: 'delete',
  path: '/apps/:app_id/segments/:id',
  summary: 'Delete a segment. Sends already accepted keep their audience.',
  access: appKey('segments:write'),
  params: appParams.extend({ id: uuid }),
  response: successBody,
});
