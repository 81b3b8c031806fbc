import {
  checkAppCredential,
  providerContracts,
  updateApp,
  type AppFields,
  type AppView,
  type ProviderName,
} from '@pushmesh/contracts';
import { useState, type ReactNode } from 'react';
import type { Answer } from '../api/call.ts';
import { useApp, useCall } from '../api/hooks.ts';
import { Ask } from '../ui/Dialog.tsx';
import { Input, Select } from '../ui/Fields.tsx';
import { Action, type Filled } from '../ui/Form.tsx';
import { dateAndTime, providerLabel } from '../ui/format.ts';
import { Card } from '../ui/Page.tsx';
import { Notice } from '../ui/States.tsx';
import { Facts, Id } from '../ui/Values.tsx';
import { CredentialBadge, remedyFor } from './credential.tsx';

interface Setup {
  lead: string;
  facts: Record<string, ReactNode>;
  fields: ReactNode;
  read(this: void, filled: Filled): Promise<AppFields>;
}

const setups: Record<ProviderName, (app: AppView) => Setup> = {
  apns: (app) => ({
    lead: 'Apple’s service, for iOS.',
    facts: {
      'Bundle id': app.apns_bundle_id,
      'Key id': app.apns_key_id,
      'Team id': app.apns_team_id,
      Environment: app.apns_key_id && app.apns_env,
    },
    fields: (
      <>
        <Input
          label="Key file (.p8)"
          name="key"
          type="file"
          required={!app.apns_key_id}
          hint="From Keys in your Apple developer account."
        />
        <div className="fields">
          <Input label="Key id" name="keyId" defaultValue={app.apns_key_id ?? ''} required />
          <Input label="Team id" name="teamId" defaultValue={app.apns_team_id ?? ''} required />
          <Input label="Bundle id" name="bundleId" defaultValue={app.apns_bundle_id ?? ''} required />
          <Select
            label="Environment"
            name="env"
            defaultValue={app.apns_env}
            options={{ production: 'Production', sandbox: 'Development' }}
          />
        </div>
      </>
    ),
    read: async ({ text, fileText }) => ({
      apns_p8: (await fileText('key')) || undefined,
      apns_key_id: text('keyId').trim(),
      apns_team_id: text('teamId').trim(),
      apns_bundle_id: text('bundleId').trim(),
      apns_env: text('env') as AppFields['apns_env'],
    }),
  }),
  fcm: (app) => ({
    lead: 'Firebase Cloud Messaging, for Android.',
    facts: { Project: app.fcm_project_id },
    fields: (
      <Input
        label="Service account (.json)"
        name="account"
        type="file"
        required
        hint="From Project settings, Service accounts, in the Firebase console."
      />
    ),
    read: async ({ fileText }) => ({ fcm_v1_service_account_json: await fileText('account') }),
  }),
  webpush: (app) => ({
    lead: 'For browsers. Its key pair was made with the app; no account is needed.',
    facts: {
      'Public key': app.vapid_public_key && <Id id={app.vapid_public_key} label="public key" />,
      Contact: app.vapid_subject,
    },
    fields: (
      <>
        <Input
          label="Contact"
          name="subject"
          defaultValue={app.vapid_subject ?? ''}
          hint="A mailto: or https: address of yours."
          required
        />
        <Input
          label="Public key"
          name="public"
          hint="Only to bring your own pair. Browsers subscribed under the old one stop receiving."
        />
        <Input label="Private key" name="private" type="password" />
      </>
    ),
    read: async ({ text }) => ({
      vapid_subject: text('subject').trim(),
      vapid_public_key: text('public').trim() || undefined,
      vapid_private_key: text('private').trim() || undefined,
    }),
  }),
};

function Provider({ app, credential }: { app: AppView; credential: AppView['credentials'][number] }) {
  const call = useCall();
  const isAdmin = useApp().role === 'admin';
  const [checked, setChecked] = useState<Answer<typeof checkAppCredential>>();
  const { provider, configured, failing_since, failing_reason } = credential;
  const { lead, facts, fields, read } = setups[provider](app);
  const label = providerLabel(provider);
  const { checkable } = providerContracts[provider];

  async function check() {
    if (checkable) setChecked(await call(checkAppCredential, { params: { provider } }));
  }
  async function save(filled: Filled) {
    await call(updateApp, { body: await read(filled) });
    await check();
  }
  const actions = (
    <>
      <CredentialBadge credential={credential} />
      {isAdmin && checkable && (configured || app.sandbox) && <Action action={check}>Check now</Action>}
      {isAdmin && (provider === 'webpush' || !app.sandbox) && (
        <Ask
          button={configured ? 'Change' : 'Set up'}
          title={`${label} credential`}
          submit="Save"
          done="Saved"
          action={save}
        >
          {fields}
        </Ask>
      )}
    </>
  );
  return (
    <Card title={label} lead={lead} actions={actions}>
      {configured && <Facts facts={facts} />}
      {checked?.ok && (
        <Notice tone="good" title={`${app.sandbox ? 'The simulator' : label} accepted the credential`} />
      )}
      {checked?.reason && (
        <Notice tone="bad" title={`The check failed: ${checked.reason}`}>
          {remedyFor(provider, checked.reason)}
        </Notice>
      )}
      {!checked && failing_since && failing_reason && (
        <Notice tone="bad" title={`Failing since ${dateAndTime(failing_since)}: ${failing_reason}`}>
          {remedyFor(provider, failing_reason)}
        </Notice>
      )}
    </Card>
  );
}

export const Providers = ({ app }: { app: AppView }) =>
  app.credentials.map((credential) => (
    <Provider key={credential.provider} app={app} credential={credential} />
  ));
