import { platformNames, providerContracts, type DeviceType, type ProviderName } from '@pushmesh/contracts';

export const count = (value: number) => value.toLocaleString('en');

export const shortCount = (value: number) => value.toLocaleString('en', { notation: 'compact' });

export const plural = (value: number, noun: string, many = `${noun}s`) =>
  `${count(value)} ${value === 1 ? noun : many}`;

/** Rounds down, so that 100% means all. */
export const percent = (part: number, whole: number) =>
  whole > 0 ? `${(Math.floor((part * 1000) / whole) / 10).toFixed(part === whole ? 0 : 1)}%` : '–';

/** The API gives some times in Unix seconds and others as ISO text. */
export const toDate = (time: string | number) => new Date(typeof time === 'number' ? time * 1000 : time);

export const dateAndTime = (time: string | number) =>
  toDate(time).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'short' });

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
] as const;

export function duration(seconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ['s', 1];
  return `${Math.round(seconds / size)} ${unit}`;
}

export function relativeTime(time: string | number): string {
  const seconds = (toDate(time).getTime() - Date.now()) / 1000;
  if (Math.abs(seconds) >= 7 * 86_400) return toDate(time).toLocaleDateString('en', { dateStyle: 'medium' });
  if (seconds > -60 && seconds < 2) return 'just now';
  return seconds > 0 ? `in ${duration(seconds)}` : `${duration(-seconds)} ago`;
}

export const sentenceCase = (text: string) =>
  text.charAt(0).toUpperCase() + text.slice(1).replaceAll('_', ' ');

export const platformLabels: Record<string, string> = {
  ios: 'iOS',
  android: 'Android',
  chrome_web_push: 'Chrome',
  safari_web_push: 'Safari',
  firefox_web_push: 'Firefox',
  edge_web_push: 'Edge',
};

export const platformOf = (deviceType: number) => platformLabels[platformNames[deviceType as DeviceType]];

export const deviceName = (device: { device_model: string | null; device_type: number }) =>
  device.device_model || `${platformOf(device.device_type)} device`;

export const providerLabel = (provider: ProviderName) => providerContracts[provider].label;

/** The value of an `<input type="datetime-local">`. */
export const localDateTime = (date: Date) =>
  new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

export const isoTime = (local: string) => (local ? new Date(local).toISOString() : null);

export const linesOf = (text: string) => text.split('\n').flatMap((line) => line.trim() || []);
