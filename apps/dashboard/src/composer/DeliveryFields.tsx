import type { ChangeEvent } from 'react';
import { Choice, Input, Select } from '../ui/Fields.tsx';
import { localDateTime } from '../ui/format.ts';
import type { DeliveryDraft } from './draft.ts';

const times = { now: 'Now', later: 'Later', local: 'At each device’s local time' };
const lanes = { '': 'By audience', transactional: 'Transactional', marketing: 'Marketing' };

interface Props {
  delivery: DeliveryDraft;
  change: (fields: Partial<DeliveryDraft>) => void;
}

export function DeliveryFields({ delivery, change }: Props) {
  const bound = (field: keyof DeliveryDraft) => ({
    value: delivery[field],
    onChange: ({ target }: ChangeEvent<{ value: string }>) => change({ [field]: target.value }),
  });
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return (
    <>
      <Choice label="When" options={times} value={delivery.when} onChange={(when) => change({ when })} />
      {delivery.when === 'later' && (
        <Input
          label="Start"
          type="datetime-local"
          min={localDateTime(new Date())}
          hint={`In your time zone, ${zone}.`}
          required
          {...bound('startAt')}
        />
      )}
      {delivery.when === 'local' && (
        <Input
          label="Time of day"
          type="time"
          hint="The next time that each device’s clock shows it."
          required
          {...bound('timeOfDay')}
        />
      )}
      <div className="fields">
        <Input label="Name" hint="Only your team sees it." {...bound('name')} />
        <Select label="Lane" hint="Marketing obeys the frequency cap." options={lanes} {...bound('lane')} />
        <Input label="Pushes a minute" type="number" min={1} placeholder="No limit" {...bound('perMinute')} />
      </div>
    </>
  );
}
