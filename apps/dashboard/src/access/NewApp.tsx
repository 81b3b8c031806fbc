import { createApp } from '@pushmesh/contracts';
import { useLocation } from 'wouter';
import { queryClient } from '../api/cache.ts';
import { call } from '../api/call.ts';
import { Checkbox, Input } from '../ui/Fields.tsx';
import { Form, type Filled } from '../ui/Form.tsx';
import { Card, Page } from '../ui/Page.tsx';
import { useReveal } from '../ui/Secrets.tsx';

export function NewApp() {
  const reveal = useReveal();
  const [, navigate] = useLocation();
  async function create({ text, has }: Filled) {
    const body = { name: text('name'), id: text('id').trim() || undefined, sandbox: has('sandbox') };
    const app = await call(createApp, { body });
    reveal({
      title: `${app.name} is ready`,
      note: 'Both belong on your backend, never in an app or a web page.',
      secrets: { 'API key': app.basic_auth_key, 'Identity secret': app.identity_secret },
    });
    // The app's pages open only once it is among the operator's apps.
    await queryClient.invalidateQueries();
    navigate(`/apps/${app.id}`);
  }
  return (
    <Page title="New app" lead="An app has its own devices, keys, credentials and members.">
      <div className="narrow">
        <Card>
          <Form action={create} submit="Create app">
            <Input label="Name" name="name" required />
            <Input
              label="App id"
              name="id"
              hint="Optional. Give the id that your installed apps already hold."
            />
            <Checkbox
              label="Sandbox"
              name="sandbox"
              hint="Pushes go to simulated providers, so no Apple or Google account is needed. This cannot be changed."
            />
          </Form>
        </Card>
      </div>
    </Page>
  );
}
