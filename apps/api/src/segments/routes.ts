import { randomUUIDv7 } from 'node:crypto';
import {
  builtInSegments,
  createSegment,
  deleteSegment,
  listSegments,
  toFilterEntries,
} from '@pushmesh/contracts';
import { findSegments, insertSegment, removeSegment } from '@pushmesh/store/segments';
import type { Context } from '../context.ts';
import { ApiError, notFound } from '../http/errors.ts';
import type { Router } from '../http/router.ts';

export function addSegmentRoutes(router: Router, { db }: Context): void {
  router(createSegment, async ({ app, body: { id: givenId, name, filters } }) => {
    const id = givenId ?? randomUUIDv7();
    if (builtInSegments.has(name) || !(await insertSegment(db, { id, appId: app.id, name, rule: filters }))) {
      const message = `A segment named "${name}"${givenId ? ', or with this id,' : ''} already exists`;
      throw new ApiError(
        409,
        'segment_exists',
        message,
        'Choose another, or delete that segment first.',
        'name',
      );
    }
    return { success: true, id };
  });

  router(listSegments, async ({ app, query }) => {
    const { segments, total } = await findSegments(db, app.id, query);
    return {
      total_count: total,
      ...query,
      segments: segments.map(({ id, name, rule, createdAt }) => ({
        id,
        app_id: app.id,
        name,
        filters: toFilterEntries(rule),
        created_at: createdAt.toISOString(),
        updated_at: createdAt.toISOString(),
        read_only: false,
        is_active: true,
      })),
    };
  });

  router(deleteSegment, async ({ app, params }) => {
    if (!(await removeSegment(db, app.id, params.id))) throw notFound('segment');
    return { success: true };
  });
}
