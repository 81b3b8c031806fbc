import { z } from 'zod';
import { experimentOptionFields, type Experiment } from './experiments.ts';
import { integer, pickFields, text } from './fields.ts';
import { parseTimeOfDay } from './time.ts';
import { topicKey } from './topics.ts';

export const DEFAULT_TTL_SECONDS = 3 * 86_400;
export const MAX_TTL_SECONDS = 28 * 86_400;
export const MAX_CONFIRM_SECONDS = 86_400;

/**
 * How a push is to go out. An option that is declared here is accepted by a send, refused when it is misspelt,
 * stored, shown with the notification, and handed to the planner and to each try, all under this name.
 */
export const sendOptionFields = {
  ttl: integer(0, MAX_TTL_SECONDS).describe(
    `For how many seconds the push may wait for a device that is offline. The default is ${DEFAULT_TTL_SECONDS}, and 0 is one attempt.`,
  ),
  delayed_option: z
    .enum(['timezone', 'last-active', 'immediate'], {
      error: ({ input }) => `${JSON.stringify(input)} is not supported; use "timezone" or "last-active"`,
    })
    .transform((option) => (option === 'immediate' ? null : option))
    .pipe(z.enum(['timezone', 'last-active']).nullable())
    .describe(
      "`timezone` sends at `delivery_time_of_day` on each device's own clock. `last-active` sends within 24 hours, at the hour at which each person usually opens the app.",
    ),
  delivery_time_of_day: text(32)
    .transform((given, context) => {
      const seconds = parseTimeOfDay(given);
      if (seconds !== undefined) return new Date(seconds * 1000).toISOString().slice(11, 19);
      context.addIssue(`"${given}" is not a time of day such as 9:00AM or 21:45`);
      return z.NEVER;
    })
    .pipe(z.string())
    .describe(
      'With `delayed_option: "timezone"`: a time such as `9:00AM` or `21:45`. It is shown as `21:45:00`.',
    ),
  delivery_date: z.iso
    .date('must be a date such as 2027-09-24')
    .describe("The day of `delivery_time_of_day`, on each device's calendar."),
  throttle_rate_per_minute: integer(0)
    .transform((rate) => rate || null)
    .pipe(z.number().nullable())
    .describe('The most devices to send to in a minute. 0 is no limit.'),
  topic: topicKey.describe("A topic's key. Those who have that topic off are left out, in either lane."),
  enable_frequency_cap: z
    .boolean()
    .describe(
      "Whether the app's frequency cap limits and counts this push. By default it does in the marketing lane.",
    ),
  ignore_quiet_hours: z
    .boolean()
    .describe("Sends a marketing push also during the app's quiet hours, and during a user's own."),
  confirm_within: integer(1, MAX_CONFIRM_SECONDS).describe(
    'Raises `delivery.unconfirmed` for each recipient none of whose devices has sent a receipt this many seconds after the push was due.',
  ),
  inbox: z
    .boolean()
    .describe('Also leaves a message in the inbox of each recipient, even of one who gets no pushes.'),
  ...experimentOptionFields,
};

type Fields = typeof sendOptionFields;
type GivenOptions = { [Name in keyof Fields]?: z.output<Fields[Name]> };

/** The step of a journey that made a notification. */
export interface JourneyOrigin {
  /** The journey's `seq`, and the node's `number`. */
  seq: number;
  node: number;
  /** It counts in no statistics of the journey. */
  trial?: true;
  /** Its Liquid reads the runs' events, which are in its audience. */
  hasEvents?: true;
}

/** The run of a schedule that a send at local time was made for. It decides the day on each device's calendar. */
export interface Occurrence {
  dueAtMs: number;
  /** The date and time that the cron names, as if they were UTC. The zone's clock may have skipped them. */
  readingMs: number;
  timeZone: string;
  /** The year whose changes of the clock are allowed for. It is the same for all runs of a schedule. */
  year: number;
}

/** As they are stored. One that the caller did not set is left out, but for the time to live. */
export type SendOptions = GivenOptions & {
  ttl: number;
  /** It is in the marketing lane only by default, so the providers are still asked for high priority. */
  highPriority?: true;
  /** It is in the marketing lane, or is a campaign with the priority 10. */
  marketing?: true;
  /** It shows nothing, so it wakes nobody, and its arrival gets no credit for a conversion. */
  silent?: true;
  experiment?: Experiment;
  journey?: JourneyOrigin;
  occurrence?: Occurrence;
};

const names = Object.keys(sendOptionFields) as (keyof Fields)[];

export const optionsOf = (fields: GivenOptions): SendOptions => ({
  ttl: DEFAULT_TTL_SECONDS,
  ...pickFields(fields, sendOptionFields),
});

/** A notification shows every option, and null for one that is not set. */
export const sendOptionsView = z.object({
  ...(Object.fromEntries(names.map((name) => [name, sendOptionFields[name].nullable()])) as {
    [Name in keyof Fields]: z.ZodNullable<Fields[Name]>;
  }),
  ttl: z.int().describe('For how many seconds the push may wait for a device that is offline.'),
});

export const showOptions = (options: SendOptions) =>
  Object.fromEntries(names.map((name) => [name, options[name] ?? null])) as z.output<typeof sendOptionsView>;
