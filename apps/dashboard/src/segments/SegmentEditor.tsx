import { createSegment, updateSegment } from '@pushmesh/contracts';
import { useLocation, useSearchParams } from 'wouter';
import { useApp, useCall, useCan, useMe } from '../api/hooks.ts';
import { blankGroups, toFilters, toGroups, type Groups } from '../audience/conditions.ts';
import { FilterBuilder } from '../audience/FilterBuilder.tsx';
import { Reach } from '../composer/Reach.tsx';
import { Input, useKeptChanges } from '../ui/Fields.tsx';
import { Form } from '../ui/Form.tsx';
import { Card, Page } from '../ui/Page.tsx';
import { Empty } from '../ui/States.tsx';
import { Uses, WithSegment, type SavedSegment } from './Segment.tsx';

interface Draft {
  name: string;
  description: string;
  groups: Groups;
}

const blank: Draft = { name: '', description: '', groups: blankGroups };

const draftOf = ({ name, description, filters }: SavedSegment): Draft => ({
  name,
  description: description ?? '',
  groups: toGroups(filters),
});

interface EditorProps {
  start: Draft;
  /** The one that is edited. Without it, the form makes a new one. */
  segment?: SavedSegment;
}

function SegmentForm({ start, segment }: EditorProps) {
  const call = useCall();
  const [location, navigate] = useLocation();
  const [search] = useSearchParams();
  const { changes, change, discard } = useKeptChanges<Draft>(
    [useMe().id, useApp().id, location, search].join(),
  );
  const { name, description, groups } = { ...start, ...changes };
  const filters = toFilters(groups);

  async function save() {
    if (!filters) throw new Error('Finish or remove every condition first');
    // An edit sends only what was touched, so that it does not undo somebody else's.
    const { id } = await (segment
      ? call(updateSegment, {
          params: { id: segment.id },
          body: { name: changes.name, description: changes.description, filters: changes.groups && filters },
        })
      : call(createSegment, { body: { name, description, filters } }));
    discard();
    navigate(`/audience/segments/${id}`);
  }

  const discardButton = Object.keys(changes).length > 0 && (
    <button type="button" className="button quiet" onClick={discard}>
      Discard changes
    </button>
  );
  return (
    <Form action={save} submit="Save segment" done="Segment saved" otherButtons={discardButton}>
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
