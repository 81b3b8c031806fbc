export const dateOrders = ['dmy', 'mdy'] as const;
export type DateOrder = (typeof dateOrders)[number];

/** The parts of a date in numbers, such as `23/11/2026 10:00`, in the order that they are written. */
export function splitDate(text: string) {
  const [, first, mark, second, third, clock = ' 0:00'] =
    /^(\d+)([/.-])(\d+)\2(\d+)(,? .+)?$/.exec(text) ?? [];
  return first && second && third ? { first, mark, second, third, clock } : undefined;
}
export type SplitDate = NonNullable<ReturnType<typeof splitDate>>;

/** The order of a date that can be read in only one. */
export function orderShownBy({ first, second, third }: SplitDate): DateOrder | undefined {
  const [a, b] = [Number(first), Number(second)];
  if (a <= 12 && b > 12 && b <= 31) return 'mdy';
  // 23/11/26 could also start with its year.
  return b <= 12 && a > 12 && a <= 31 && third.length === 4 ? 'dmy' : undefined;
}
