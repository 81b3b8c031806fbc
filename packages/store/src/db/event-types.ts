import type { BuiltInType } from '@pushmesh/contracts';
import { Prisma } from '../generated/client.ts';

/** Event types as SQL literals. They are not parameters, since those would not match a partial index. */
export const eventTypeSql = (...types: BuiltInType[]) =>
  Prisma.raw(types.map((type) => `'${type}'`).join(', '));
