import { DEFAULT_TTL_SECONDS, type Lane, type SendFields } from '@pushmesh/contracts';
import { invalidField } from '../http/errors.ts';

export function readDryRun(header: string | undefined, body: SendFields): boolean {
  const value = header?.toLowerCase() ?? 'false';
  if (!['true', '1', 'false', '0'].includes(value)) {
    throw invalidField('X-Dry-Run', `X-Dry-Run: "${header}" is neither true nor false`);
  }
  return value === 'true' || value === '1' || body.dry_run === true;
}

const lanesByHeader = new Map<string, Lane>([
  ['transactional', 'transactional'],
  ['marketing', 'marketing'],
]);
const lanesByPriority = new Map<string, Lane>([
  ...lanesByHeader,
  ['high', 'transactional'],
  ['10', 'transactional'],
  ['normal', 'marketing'],
  ['5', 'marketing'],
]);

function readLane(
  field: string,
  value: string | number | undefined,
  lanes: Map<string, Lane>,
): Lane | undefined {
  if (value === undefined) return undefined;
  const lane = lanes.get(String(value).toLowerCase());
  if (lane) return lane;
  throw invalidField(
    field,
    `${field}: "${value}" is not known`,
    `Use one of ${[...lanes.keys()].join(', ')}.`,
  );
}

/** The lane, and whether the push counts towards the frequency cap. */
export function readPriority(header: string | undefined, body: SendFields, byIds: boolean) {
  const byHeader = readLane('X-Pm-Priority', header, lanesByHeader);
  const lane =
    readLane('priority', body.priority, lanesByPriority) ??
    byHeader ??
    (byIds ? 'transactional' : 'marketing');
  // OneSignal's users pass 10 by habit, which must not free a campaign from the cap.
  const isMarketing = lane === 'marketing' || (!byIds && String(body.priority) === '10');
  return { lane, capped: isMarketing && body.enable_frequency_cap !== false };
}

export function readTiming(body: SendFields, now: Date) {
  const byLocalTime = body.delayed_option === 'timezone';
  if (byLocalTime && body.delivery_time_of_day === undefined) {
    throw invalidField(
      'delivery_time_of_day',
      'delivery_time_of_day: is required with delayed_option "timezone"',
    );
  }
  if (!byLocalTime && body.delivery_time_of_day !== undefined) {
    throw invalidField(
      'delayed_option',
      'delayed_option: must be "timezone" when delivery_time_of_day is given',
    );
  }
  return {
    sendAfter: body.send_after && body.send_after > now ? body.send_after : undefined,
    localTimeSeconds: body.delivery_time_of_day ?? null,
    throttlePerMinute: body.throttle_rate_per_minute || null,
    ttlSeconds: body.ttl ?? DEFAULT_TTL_SECONDS,
  };
}
