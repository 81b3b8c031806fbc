import { DEFAULT_TTL_SECONDS, type Lane, type SendFields } from '@pushmesh/contracts';
import { invalidField } from './refusal.ts';

const lanesByPriority = new Map<string, Lane>([
  ['transactional', 'transactional'],
  ['marketing', 'marketing'],
  ['high', 'transactional'],
  ['10', 'transactional'],
  ['normal', 'marketing'],
  ['5', 'marketing'],
]);

/** The lane that a priority stands for, out of those that `field` allows. */
export function readLane(
  field: string,
  priority: string | number | undefined,
  allowed: readonly string[] = [...lanesByPriority.keys()],
): Lane | undefined {
  if (priority === undefined) return undefined;
  const name = String(priority).toLowerCase();
  if (allowed.includes(name)) return lanesByPriority.get(name);
  throw invalidField(field, `${field}: "${priority}" is not known`, `Use one of ${allowed.join(', ')}.`);
}

/** The lane, and whether the push counts towards the frequency cap. */
export function readPriority(body: SendFields, defaultLane: Lane | undefined, byIds: boolean) {
  const lane = readLane('priority', body.priority) ?? defaultLane ?? (byIds ? 'transactional' : 'marketing');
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
