import { builtInSegments, getUserByAlias, listSegments, ONESIGNAL_ID, uuid } from '@pushmesh/contracts';
import { useRead } from '../api/hooks.ts';
import { blankGroups } from '../audience/conditions.ts';
import { FilterBuilder } from '../audience/FilterBuilder.tsx';
import { offeredSegments } from '../segments/Segments.tsx';
import { Checkbox, Choice, Group, Input, TextArea, toggled } from '../ui/Fields.tsx';
import { Loaded } from '../ui/States.tsx';
import { byUserId, userName } from '../users/identity.tsx';
import type { AudienceDraft } from './draft.ts';

const byRule = { segments: 'Segments', filters: 'Filters' };
const byIds = { users: 'Users', devices: 'Devices' };

interface Props {
  /** An in-app message takes no ids and no `only_if`, and can reach devices that are not subscribed. */
  inApp?: boolean;
  audience: AudienceDraft;
  change: (fields: Partial<AudienceDraft>) => void;
}

function SegmentFields({ inApp, audience, change }: Props) {
  const read = useRead(listSegments);
  const { segments = [], total_count: total = 0 } = read.data ?? {};
  const saved = segments.map(({ name }) => name);
  const known = [...(inApp ? ['All'] : []), ...offeredSegments, ...saved];
  const names = [...new Set([...known, ...audience.included, ...audience.excluded])];
  const isGone = (name: string) =>
    saved.length === total && !saved.includes(name) && !builtInSegments.has(name);
  const boxes = (offered: string[], list: 'included' | 'excluded') =>
    offered.map((name) => (
      <Checkbox
        key={name}
        label={name}
        hint={isGone(name) && 'Deleted or renamed'}
        checked={audience[list].includes(name)}
        onChange={() => change({ [list]: toggled(audience[list], name) })}
      />
    ));
  return (
    <Loaded read={read}>
      {() => (
        <>
          {audience.kind === 'segments' && <Group label="Include">{boxes(names, 'included')}</Group>}
          <details>
            <summary>
              Leave some out{audience.excluded.length > 0 && ` (${audience.excluded.length})`}
            </summary>
            <Group label="Except">{boxes(names.slice(1), 'excluded')}</Group>
          </details>
        </>
      )}
    </Loaded>
  );
}

/** A user's own id says nothing to a reader, so a single one is named. */
function WhoItIs({ kind, aliasLabel, ids }: AudienceDraft) {
  const id = ids.trim();
  const enabled = kind === 'users' && aliasLabel === ONESIGNAL_ID && uuid.safeParse(id).success;
  const { data: user } = useRead(getUserByAlias, { params: byUserId(id) }, { enabled });
  return enabled && user && <strong>This is {userName(user)}.</strong>;
}

export function AudienceFields({ inApp, audience, change }: Props) {
  const { kind, onlyIf } = audience;
  const kinds = { ...byRule, ...(!inApp && byIds) };
  return (
    <>
      <Choice
        label="Kind of audience"
        options={kinds}
        value={kind}
        onChange={(chosen) => change({ kind: chosen })}
      />
      {kind === 'filters' && (
        <FilterBuilder groups={audience.groups} onChange={(groups) => change({ groups })} />
      )}
      {(kind === 'users' || kind === 'devices') && (
        <TextArea
          label={kind === 'users' ? 'User ids' : 'Device ids'}
          hint={
            <>
              One to a line. <WhoItIs {...audience} />
            </>
          }
          className="mono"
          required
          value={audience.ids}
          onChange={({ target }) => change({ ids: target.value })}
        />
      )}
      {kind === 'users' && (
        <Input
          label="Alias label"
          hint="What kind of ids they are: external_id, onesignal_id, or a label of your own."
          required
          value={audience.aliasLabel}
          onChange={({ target }) => change({ aliasLabel: target.value })}
        />
      )}
      <SegmentFields inApp={inApp} audience={audience} change={change} />
      {!inApp && (
        <Checkbox
          label="Only if a device matches filters"
          checked={onlyIf !== null}
          onChange={() => change({ onlyIf: onlyIf ? null : blankGroups })}
        />
      )}
      {onlyIf && (
        <div role="group" aria-label="Only if">
          <FilterBuilder groups={onlyIf} onChange={(groups) => change({ onlyIf: groups })} />
        </div>
      )}
    </>
  );
}
