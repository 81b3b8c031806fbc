import {
  createTemplate,
  deleteTemplate,
  getTemplate,
  listTemplates,
  updateTemplate,
  type TemplateView,
} from '@pushmesh/contracts';
import { Link, useLocation } from 'wouter';
import { useCall, useCan, useRead } from '../api/hooks.ts';
import { ContentFields, useContent } from '../composer/ContentFields.tsx';
import { Preview } from '../composer/Preview.tsx';
import { readable } from '../notifications/describe.tsx';
import { Ask } from '../ui/Dialog.tsx';
import { Input } from '../ui/Fields.tsx';
import { Form, type Filled } from '../ui/Form.tsx';
import { Card, Page } from '../ui/Page.tsx';
import { Empty, Loaded } from '../ui/States.tsx';
import { byId, Pager, Table, usePageQuery } from '../ui/Table.tsx';
import { Id, Time, TwoLines } from '../ui/Values.tsx';

const Summary = ({ id, name, content }: TemplateView) => (
  <TwoLines below={readable(content.contents)}>
    <Link href={`/templates/${id}`}>{name}</Link>
  </TwoLines>
);

const Use = ({ id }: TemplateView) => (
  <Link className="button" href={`/notifications/new?template=${id}`}>
    Use
  </Link>
);

export function Templates() {
  const canWrite = useCan('templates:write');
  const add = (
    <Link className="button primary" href="/templates/new">
      New template
    </Link>
  );
  return (
    <Page
      title="Templates"
      lead="Messages to send again, from here or by template_id."
      actions={canWrite && add}
    >
      <Card>
        <Loaded read={useRead(listTemplates, { query: usePageQuery() }, { keepLast: true })}>
          {({ templates, total_count }) => (
            <>
              <Table
                label="Templates"
                rows={templates}
                keyOf={byId}
                empty={
                  <Empty title="No templates yet">
                    With a template, the wording can change without a deploy.
                  </Empty>
                }
                columns={[
                  { head: 'Template', kind: 'main', cell: Summary },
                  {
                    head: 'Languages',
                    minor: true,
                    cell: ({ content }) => Object.keys(content.contents ?? {}).length,
                  },
                  { head: 'Changed', minor: true, cell: ({ updated_at }) => <Time at={updated_at} /> },
                  canWrite && { head: 'Actions', kind: 'actions', cell: Use },
                ]}
              />
              <Pager total={total_count} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}

function Editor({ template }: { template?: TemplateView }) {
  const call = useCall();
  const [, navigate] = useLocation();
  const canWrite = useCan('templates:write');
  const message = useContent(template?.content);
  const params = { id: template?.id ?? '' };

  async function save({ text }: Filled) {
    const body = { ...message.content, name: text('name') };
    await (template ? call(updateTemplate, { params, body }) : call(createTemplate, { body }));
    navigate('/templates');
  }
  const remove = () => call(deleteTemplate, { params }).then(() => navigate('/templates'));
  const removeButton = template && canWrite && (
    <Ask
      button="Delete"
      title={`Delete “${template.name}”?`}
      submit="Delete"
      done="Template deleted"
      danger
      action={remove}
    >
      <p>Sends already accepted keep their content. A later API call that names this template is refused.</p>
    </Ask>
  );
  return (
    <Page
      title={template?.name ?? 'New template'}
      lead={template && <Id id={template.id} label="template id" />}
      back={['Templates', '/templates']}
      actions={removeButton}
    >
      <div className="columns">
        <Form action={save} submit="Save template" done="Template saved" disabled={!canWrite}>
          <Card>
            <Input label="Name" name="name" defaultValue={template?.name} required />
            <ContentFields {...message} />
          </Card>
        </Form>
        <Preview content={message.content} language={message.language} />
      </div>
    </Page>
  );
}

export const NewTemplate = () => <Editor />;

export const EditTemplate = ({ id }: { id: string }) => (
  <Loaded read={useRead(getTemplate, { params: { id } }, { forEditing: true })}>
    {(template) => <Editor template={template} />}
  </Loaded>
);
