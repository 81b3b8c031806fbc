import { randomUUIDv7 } from 'node:crypto';
import type { Content, PageRequest } from '@pushmesh/contracts';
import type { Queryable } from '../db/database.ts';
import { readPage } from '../db/fitting.ts';
import { toJsonColumn } from '../db/values.ts';
import type { Template as TemplateRow } from '../generated/client.ts';

export type Template = Omit<TemplateRow, 'content'> & { content: Content };

export const insertTemplate = async (
  db: Queryable,
  appId: string,
  name: string,
  content: Content,
  id: string = randomUUIDv7(),
) =>
  (await db.template.create({
    data: { id, appId, name, content: toJsonColumn(content) },
  })) as Template;

export const findTemplate = async (db: Queryable, appId: string, id: string) =>
  (await db.template.findFirst({ where: { id, appId } })) as Template | null;

export interface TemplateRef {
  appId: string;
  id: string;
}

/** The content for each of one app's references, in their order. A template that several name is read once. */
export async function findTemplateContents(db: Queryable, wanted: TemplateRef[]) {
  const ids = [...new Set(wanted.map(({ id }) => id))];
  const rows = await db.$queryRaw<Pick<Template, 'id' | 'content'>[]>`
    SELECT id, content FROM templates WHERE app_id = ${wanted[0]?.appId}::uuid AND id = ANY (${ids}::uuid[])`;
  const contents = new Map(rows.map(({ id, content }) => [id, content]));
  return wanted.map(({ id }) => contents.get(id));
}

/** Reads the template, and keeps others from changing it until the transaction ends. */
export async function lockTemplate(tx: Queryable, appId: string, id: string) {
  await tx.$executeRaw`SELECT FROM templates WHERE id = ${id}::uuid AND app_id = ${appId}::uuid FOR UPDATE`;
  return findTemplate(tx, appId, id);
}

export async function findTemplates(db: Queryable, appId: string, page: PageRequest<'byAge'>) {
  const at = page.cursor && new Date(page.cursor.at);
  const after = { OR: at && [{ createdAt: { lt: at } }, { createdAt: at, id: { lt: page.cursor?.id } }] };
  const { rows, ...rest } = await readPage<Template>(
    db.template,
    // Not by id alone, since a template copied from another app keeps its old id.
    { appId, after, orderBy: [{ createdAt: 'desc' }, { id: 'desc' }], size: 'contentBytes' },
    page,
  );
  return { templates: rows, ...rest };
}

export async function saveTemplate(db: Queryable, { id, appId, name, content }: Template) {
  const data = { name, content: toJsonColumn(content), updatedAt: new Date() };
  return (await db.template.update({ where: { appId_id: { appId, id } }, data })) as Template;
}

export async function removeTemplate(db: Queryable, { id, appId }: Template): Promise<void> {
  await db.template.deleteMany({ where: { id, appId } });
}
