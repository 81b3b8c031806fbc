import { createSegment, getSegment, updateSegment } from '@pushmesh/contracts';
import { useState } from 'react';
import { useLocation, useSearchParams } from 'wouter';
import { queryClient } from '../api/cache.ts';
import { CallError, hasStatus } from '../api/call.ts';
import { useApp, useCall, useCan, useMe } from '../api/hooks.ts';
import { blankGroups, describeGroups, toFilters, toGroups, type Groups } from '../audience/conditions.ts';
import { FilterBuilder } from '../audience/FilterBuilder.tsx';
import { Reach } from '../composer/Reach.tsx';
import { Input, useKeptChanges } from '../ui/Fields.tsx';
import { Form } from '../ui/Form.tsx';
import { Card, Page } from '../ui/Page.tsx';
import { Empty, Notice } from '../ui/States.tsx';
import { Uses, WithSegment, type SavedSegment } from './Segment.tsx';

interface Draft {
  name: string;
  description: string;
  groups: Groups;
}

const blank: Draft = { name: '', description: '', groups: blankGroups };

const draftOf = ({
  name,
  description,
  filters,
}: Pick<SavedSegment, 'name' | 'description' | 'filters'>): Draft => ({
  name,
  description: description ?? '',
  groups: toGroups(filters),
});

const describeField = (draft: Draft, field: keyof Draft) =>
  field === 'groups'
    ? `Its filters are now: ${describeGroups(draft.groups)}.`
    : `Its ${field} is now “${draft[field]}”.`;

interface EditorProps {
  start: Draft;
  /** The one that is edited. Without it, the form makes a new one. */
  segment?: SavedSegment;
}

function SegmentForm({ start, segment }: EditorProps) {
  const call = useCall();
  const [location, navigate] = useLocation();
  const [search] = useSearchParams();
  const { changes, change, discard, takeConflicts } = useKeptChanges(
    [useMe().id, useApp().id, location, search].join(),
    start,
  );
  const hasChanges = Object.keys(changes).length > 0;
  const [isRestored, setRestored] = useState(hasChanges);
  const { name, description, groups } = { ...start, ...changes };
  const filters = toFilters(groups);

  async function update(id: string) {
    const { payload } = await call(getSegment, { params: { id }, query: { 'include-segment-detail': true } });
    const present = payload ? draftOf(payload) : start;
    const conflicts = takeConflicts(present).map((field) => describeField(present, field));
    if (conflicts.length > 0) {
      // Discarding must then lead to their version.
      await queryClient.invalidateQueries();
      const hint = `${conflicts.join(' ')} Save again to replace that, or discard your changes.`;
      throw new CallError(409, 'Somebody else has changed this segment', hint);
    }
    // An edit sends only what was touched, so that it does not undo somebody else's.
    const body = { name: changes.name, description: changes.description, filters: changes.groups && filters };
    return call(updateSegment, { params: { id }, body });
  }

  function explainTakenName(error: unknown): never {
    throw hasStatus(error, 409)
      ? new Error(`A segment is already named “${name}”. Choose another name.`)
      : error;
  }

  async function save() {
    if (!filters) throw new Error('Finish or remove every condition first');
    const { id } = await (segment
      ? update(segment.id)
      : call(createSegment, { body: { name, description, filters } }).catch(explainTakenName));
    discard();
    navigate(`/audience/segments/${id}`);
  }

  function startOver() {
    discard();
    setRestored(false);
  }
  const discardButton = hasChanges && (
    <button type="button" className="button quiet" onClick={startOver}>
      Discard changes
    </button>
  );
  return (
    <Form action={save} submit="Save segment" done="Segment saved" otherButtons={discardButton}>
      {isRestored && <Notice tone="info" title="This form shows your unsaved changes from earlier" />}
      <Card>
        <Input
          label="Name"
          hint={
            segment && name !== segment.name
              ? `An API call that still names “${segment.name}” will be refused.`
              : 'API calls name the segment in included_segments.'
          }
          required
          maxLength={256}
          pattern=".*\S.*"
          value={name}
          onChange={({ target }) => change({ name: target.value })}
        />
        <Input
          label="Description"
          maxLength={255}
          value={description}
          onChange={({ target }) => change({ description: target.value })}
        />
      </Card>
      <Card
        title="Who is in it"
        lead="Read afresh at each send."
        actions={<Reach target={filters && { filters }} />}
      >
        <FilterBuilder groups={groups} onChange={(changed) => change({ groups: changed })} />
      </Card>
      {segment && (
        <Card
          title="What a change affects"
          lead={
            segment.used_by.length > 0 &&
            'These follow the new filters. A send that has started keeps its audience.'
          }
        >
          <Uses {...segment} />
        </Card>
      )}
    </Form>
  );
}

function Editor({ start, segment }: EditorProps) {
  const canWrite = useCan('segments:write');
  return (
    <Page
      title={segment ? `Edit “${segment.name}”` : 'New segment'}
      back={segment ? ['Segment', `/audience/segments/${segment.id}`] : ['Segments', '/audience/segments']}
    >
      {canWrite ? (
        <SegmentForm start={start} segment={segment} />
      ) : (
        <Empty title="Viewers cannot change segments">An admin can make you an editor of this app.</Empty>
      )}
    </Page>
  );
}

export function NewSegment() {
  const copy = useSearchParams()[0].get('copy');
  if (!copy) return <Editor start={blank} />;
  return (
    <WithSegment id={copy} forEditing>
      {(source) => <Editor start={{ ...draftOf(source), name: `Copy of ${source.name}`.slice(0, 256) }} />}
    </WithSegment>
  );
}

export const EditSegment = ({ id }: { id: string }) => (
  <WithSegment id={id} forEditing>
    {(segment) => <Editor start={draftOf(segment)} segment={segment} />}
  </WithSegment>
);
