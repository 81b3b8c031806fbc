import type { Database } from '../db/database.ts';

export interface Pace {
  /** Milliseconds until the project's quota is free again; negative if it has been idle. */
  freeInMs: number;
  /** How far up the ramp it is. */
  warmSeconds: number;
}

/** Moves a project's pace on under a lock, so that replicas share one quota. Returns the pace as it was. */
export function advancePace(db: Database, project: string, advance: (pace: Pace) => Pace): Promise<Pace> {
  return db.$transaction(async (tx) => {
    const [before] = await tx.$queryRaw<[Pace]>`
      INSERT INTO fcm_paces VALUES (${project}, now(), 0) ON CONFLICT (project) DO UPDATE SET project = ${project}
      RETURNING extract(epoch FROM free_at - now())::float8 * 1000 AS "freeInMs", warm_seconds AS "warmSeconds"`;
    const { freeInMs, warmSeconds } = advance(before);
    await tx.$executeRaw`
      UPDATE fcm_paces SET free_at = now() + ${freeInMs}::float8 * interval '1 ms', warm_seconds = ${warmSeconds}
      WHERE project = ${project}`;
    return before;
  });
}
