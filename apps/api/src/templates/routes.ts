import {
  contentOf,
  createTemplate,
  deleteTemplate,
  getTemplate,
  listTemplates,
  updateTemplate,
  type TemplateView,
} from '@pushmesh/contracts';
import { checkContent } from '@pushmesh/sending';
import {
  findTemplate,
  findTemplates,
  insertTemplate,
  removeTemplate,
  saveTemplate,
  type Template,
} from '@pushmesh/store/notifications';
import type { Context } from '../context.ts';
import { notFound } from '../http/errors.ts';
import type { Router } from '../http/router.ts';

function found(template: Template | null | undefined): Template {
  if (!template) throw notFound('template');
  return template;
}

const templateView = ({ id, name, content, createdAt, updatedAt }: Template): TemplateView => ({
  id,
  name,
  channel: 'push',
  content,
  created_at: createdAt.toISOString(),
  updated_at: updatedAt.toISOString(),
});

export function addTemplateRoutes(router: Router, { db }: Context): void {
  router(createTemplate, async ({ app, body }) => {
    const content = contentOf(body);
    checkContent(app, content);
    return templateView(await insertTemplate(db, app.id, body.name, content));
  });

  router(listTemplates, async ({ app, query }) => {
    const { templates, total } = await findTemplates(db, app.id, query);
    return { total_count: total, ...query, templates: templates.map(templateView) };
  });

  router(getTemplate, async ({ app, params }) =>
    templateView(found(await findTemplate(db, app.id, params.id))),
  );

  router(updateTemplate, async ({ app, params, body }) => {
    const before = found(await findTemplate(db, app.id, params.id));
    const content = { ...before.content, ...contentOf(body) };
    checkContent(app, content);
    return templateView(
      found(await saveTemplate(db, { ...before, name: body.name ?? before.name, content })),
    );
  });

  router(deleteTemplate, async ({ app, params }) => {
    if (!(await removeTemplate(db, app.id, params.id))) throw notFound('template');
    return { success: true };
  });
}
