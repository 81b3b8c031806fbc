import { z } from 'zod';

/** What a rule or a query is about. Where it names several things, all must match. */
const scopeShape = {
  /** A device's `identifier`. */
  token: z.string().optional(),
  /** An APNs key id, a service account's email or a VAPID public key. */
  credential: z.string().optional(),
  notificationId: z.string().optional(),
  /** The app of a simulated device. */
  appId: z.string().optional(),
  inbox: z.string().optional(),
};

export type Scope = z.infer<z.ZodObject<typeof scopeShape>>;

const scopeKeys = Object.keys(scopeShape) as (keyof Scope)[];

// Callers share one sandbox, so nothing may apply to everybody.
export const scoped = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z
    .strictObject({ ...scopeShape, ...shape })
    .refine(
      (scope) => scopeKeys.some((key) => (scope as Scope)[key] !== undefined),
      `Name at least one of ${scopeKeys.join(', ')}.`,
    );

export const inScope = (scope: Scope, subject: Scope) =>
  scopeKeys.every((key) => scope[key] === undefined || scope[key] === subject[key]);
