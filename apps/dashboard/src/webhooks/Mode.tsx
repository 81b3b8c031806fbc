import { getConfirmations, setConfirmations, type SubscriptionView } from '@pushmesh/contracts';
import { useCall, useCan, useRead } from '../api/hooks.ts';
import { Ask } from '../ui/Dialog.tsx';
import { Input } from '../ui/Fields.tsx';
import type { Filled } from '../ui/Form.tsx';
import { count } from '../ui/format.ts';
import { Card } from '../ui/Page.tsx';
import { useReveal } from '../ui/Secrets.tsx';
import { Loaded } from '../ui/States.tsx';
import { Facts } from '../ui/Values.tsx';
import { shortUrl } from './endpoint.tsx';

const modes = {
  consulta: { name: 'Polling', meaning: 'Your backend reads notifications from the API.' },
  webhook: {
    name: 'Webhook',
    meaning:
      'Receipts, clicks and completions are sent to the destination, and API keys cannot poll notifications.',
  },
};

const UrlField = ({ url }: { url?: string }) => (
  <Input
    label="Destination URL"
    name="url"
    type="url"
    placeholder="https://"
    defaultValue={url}
    hint="Saving a URL makes a new signing secret."
    required
  />
);

export function Mode({ destination }: { destination?: SubscriptionView }) {
  const call = useCall();
  const reveal = useReveal();
  const canChange = useCan('webhooks:write');
  const read = useRead(getConfirmations, {}, { everyMs: 5000 });
  const other = read.data?.modo === 'webhook' ? 'consulta' : 'webhook';
  const switchLabel = `Switch to ${modes[other].name.toLowerCase()}`;

  async function save({ text }: Filled, modo?: keyof typeof modes) {
    const { segredo } = await call(setConfirmations, { body: { modo, url: text('url') || undefined } });
    if (segredo) reveal({ title: 'The destination’s secret', secrets: { 'Signing secret': segredo } });
  }
  const actions = canChange && read.data && (
    <>
      {destination && (
        <Ask button="Change destination" title="Change the destination" submit="Save" action={save}>
          <UrlField url={destination.url} />
        </Ask>
      )}
      <Ask
        button={switchLabel}
        title={`${switchLabel}?`}
        submit="Switch"
        done="Mode changed"
        action={(filled) => save(filled, other)}
      >
        <p>{modes[other].meaning}</p>
        {!destination && <UrlField />}
      </Ask>
    </>
  );
  return (
    <Card title="Confirmations" lead="This dashboard shows everything in either mode." actions={actions}>
      <Loaded read={read}>
        {({ modo, fila_pendente, streams_ativos }) => (
          <Facts
            facts={{
              Mode: (
                <>
                  <strong>{modes[modo].name}.</strong> {modes[modo].meaning}
                </>
              ),
              Destination: destination && shortUrl(destination.url),
              Waiting: destination && count(fila_pendente),
              'Open streams': streams_ativos > 0 && count(streams_ativos),
            }}
          />
        )}
      </Loaded>
    </Card>
  );
}
