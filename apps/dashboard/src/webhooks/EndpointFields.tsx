import { builtInTypes, PING_TYPE, type SubscriptionView, type WebhookFormat } from '@pushmesh/contracts';
import { Checkbox, Group, Input, Select } from '../ui/Fields.tsx';
import type { Filled } from '../ui/Form.tsx';

export const formatLabels: Record<WebhookFormat, string> = {
  standard: 'Standard Webhooks',
  mosaqo: 'Mosaqo',
  pushmesh: 'PushMesh',
};

const offeredTypes: string[] = builtInTypes.filter((type) => type !== PING_TYPE);

export function readEndpoint({ text, all, has }: Filled) {
  const limit = (name: string) => (text(name) ? Number(text(name)) : null);
  return {
    url: text('url'),
    eventTypes: [
      ...all('types'),
      ...text('own')
        .split(/[\s,]+/)
        .filter(Boolean),
    ],
    ...(has('format') && { format: text('format') as WebhookFormat }),
    maxAttempts: limit('maxAttempts'),
    maxPerSecond: limit('maxPerSecond'),
    batchSize: limit('batchSize') ?? 1,
  };
}

export function EndpointFields({ endpoint }: { endpoint?: SubscriptionView }) {
  const types = endpoint?.eventTypes ?? ['notification.completed'];
  const number = { type: 'number', min: 1 };
  return (
    <>
      <Input label="URL" name="url" type="url" placeholder="https://" defaultValue={endpoint?.url} required />
      <Group label="Events">
        {offeredTypes.map((type) => (
          <Checkbox key={type} label={type} name="types" value={type} defaultChecked={types.includes(type)} />
        ))}
      </Group>
      <Input
        label="Your own event types"
        name="own"
        hint="Those that you publish with POST /events, separated by commas."
        defaultValue={types.filter((type) => !offeredTypes.includes(type)).join(', ')}
      />
      <div className="fields">
        <Select
          label="Format"
          name="format"
          options={formatLabels}
          defaultValue={endpoint?.format}
          disabled={Boolean(endpoint)}
        />
        <Input
          label="Events in a request"
          name="batchSize"
          placeholder="1"
          defaultValue={endpoint?.batchSize}
          {...number}
        />
        <Input
          label="Attempts"
          name="maxAttempts"
          placeholder="The format’s own"
          defaultValue={endpoint?.maxAttempts ?? ''}
          {...number}
        />
        <Input
          label="Requests a second"
          name="maxPerSecond"
          placeholder="No limit"
          defaultValue={endpoint?.maxPerSecond ?? ''}
          {...number}
        />
      </div>
    </>
  );
}
