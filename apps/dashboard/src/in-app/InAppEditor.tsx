import {
  createInAppMessage,
  deleteInAppMessage,
  getInAppMessage,
  updateInAppMessage,
  type InAppView,
} from '@pushmesh/contracts';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { useCall, useCan, useRead } from '../api/hooks.ts';
import { AudienceFields } from '../composer/AudienceFields.tsx';
import { readable } from '../notifications/describe.tsx';
import { Ask } from '../ui/Dialog.tsx';
import { Choice, Input, TextArea, useDraft } from '../ui/Fields.tsx';
import { Form, type Filled } from '../ui/Form.tsx';
import { count } from '../ui/format.ts';
import { Card, Page } from '../ui/Page.tsx';
import { Loaded } from '../ui/States.tsx';
import { Facts } from '../ui/Values.tsx';
import { audienceOf, bodyOf, draftOf, timeField } from './draft.ts';
import { InAppFields, InAppSketch } from './InAppFields.tsx';
import { InAppBadge, PauseButton } from './InAppMessages.tsx';

const layouts = { banner: 'Banner', modal: 'Modal' };

function Rules({ message }: { message?: InAppView }) {
  return (
    <>
      <TextArea
        label="Triggers"
        name="triggers"
        rows={2}
        className="mono"
        hint="One to a line; any of them shows it. The SDK fires app_open by itself."
        defaultValue={message?.triggers.join('\n') ?? 'app_open'}
        required
      />
      <div className="fields">
        <Input
          label="Displays on one device"
          name="displays"
          type="number"
          min={1}
          placeholder="No limit"
          defaultValue={message ? (message.max_displays ?? '') : 1}
        />
        <Input
          label="Hours between displays"
          name="hours"
          type="number"
          min={0}
          step="any"
          defaultValue={(message?.min_interval_seconds ?? 0) / 3600}
        />
      </div>
      <div className="fields">
        <Input
          label="Starts"
          name="starts_at"
          type="datetime-local"
          hint="Blank is now."
          defaultValue={timeField(message?.starts_at)}
        />
        <Input
          label="Ends"
          name="ends_at"
          type="datetime-local"
          hint="Blank is never."
          defaultValue={timeField(message?.ends_at)}
        />
      </div>
    </>
  );
}

const Results = ({ counts, buttons }: InAppView) => (
  <Card title="Results">
    <Facts
      facts={{
        Shown: count(counts.impressions),
        Dismissed: count(counts.dismissals),
        Clicked: count(counts.clicks),
        ...Object.fromEntries(
          buttons.map(({ id, text }) => [`“${readable(text)}”`, count(counts.clicks_by_button[id] ?? 0)]),
        ),
      }}
    />
  </Card>
);

function Editor({ message }: { message?: InAppView }) {
  const call = useCall();
  const [, navigate] = useLocation();
  const canWrite = useCan('inapp:write');
  const [draft, change] = useDraft(draftOf(message));
  const [audience, changeAudience] = useDraft(audienceOf(message));
  const [language, setLanguage] = useState(Object.keys(draft.contents)[0] as string);
  const params = { id: message?.id ?? '' };

  async function save(filled: Filled) {
    const body = bodyOf(draft, audience, filled, message);
    await (message ? call(updateInAppMessage, { params, body }) : call(createInAppMessage, { body }));
    navigate('/in-app');
  }
  const remove = () => call(deleteInAppMessage, { params }).then(() => navigate('/in-app'));
  const actions = message && canWrite && (
    <>
      <PauseButton {...message} />
      <Ask
        button="Delete"
        title={`Delete “${message.name}”?`}
        submit="Delete"
        done="Message deleted"
        danger
        action={remove}
      >
        <p>Its counts go with it. Pausing keeps them.</p>
      </Ask>
    </>
  );
  return (
    <Page
      title={message?.name ?? 'New in-app message'}
      badge={message && <InAppBadge {...message} />}
      back={['In-app messages', '/in-app']}
      actions={actions}
    >
      <div className="columns">
        <Form action={save} submit={message ? 'Save' : 'Publish'} done="Saved" disabled={!canWrite}>
          <Card
            title="Message"
            actions={
              <Choice
                label="Layout"
                options={layouts}
                value={draft.layout}
                onChange={(layout) => change({ layout })}
              />
            }
          >
            <Input
              label="Name"
              name="name"
              hint="Only your team sees it."
              defaultValue={message?.name}
              required
            />
            <InAppFields draft={draft} change={change} language={language} setLanguage={setLanguage} />
          </Card>
          <Card title="Audience" lead="“All” includes devices that refuse pushes.">
            <AudienceFields inApp audience={audience} change={changeAudience} />
          </Card>
          <Card title="When it shows">
            <Rules message={message} />
          </Card>
        </Form>
        <div className="stack sticky">
          <Card title="Preview">
            <InAppSketch draft={draft} language={language} />
          </Card>
          {message && <Results {...message} />}
        </div>
      </div>
    </Page>
  );
}

export const NewInAppMessage = () => <Editor />;

export const EditInAppMessage = ({ id }: { id: string }) => (
  <Loaded read={useRead(getInAppMessage, { params: { id } }, { forEditing: true })}>
    {(message) => <Editor message={message} />}
  </Loaded>
);
