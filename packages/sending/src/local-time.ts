import { DateTime, FixedOffsetZone, IANAZone } from 'luxon';

/** "9:00" asked for at 9:00:20 means now, not tomorrow. */
const GRACE_MS = 60_000;

/**
 * The first moment from `start` at which the device's clock shows `timeOfDay`, such as 21:45:00. A named zone knows
 * about daylight saving, so it wins over the offset; with neither, the device is taken to be in UTC.
 */
export function nextLocalTime(
  start: Date,
  timeOfDay: string,
  device: { timezoneId?: string | null; timezone?: number | null },
): Date {
  const zone =
    device.timezoneId && IANAZone.isValidZone(device.timezoneId)
      ? device.timezoneId
      : FixedOffsetZone.instance((device.timezone ?? 0) / 60);
  const [hour, minute, second] = timeOfDay.split(':').map(Number);
  const earliest = DateTime.fromMillis(start.getTime() - GRACE_MS, { zone });
  const onDay = (days: number) => earliest.startOf('day').plus({ days }).set({ hour, minute, second });
  const due = onDay(0) >= earliest ? onDay(0) : onDay(1);
  return new Date(Math.max(due.toMillis(), start.getTime()));
}
