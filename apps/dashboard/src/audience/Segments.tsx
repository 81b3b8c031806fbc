import {
  builtInSegments,
  createSegment,
  deleteSegment,
  listSegments,
  toFilterEntries,
  type FilterEntry,
} from '@pushmesh/contracts';
import { useState } from 'react';
import { Link, useLocation } from 'wouter';
import { useCall, useCan, useRead } from '../api/hooks.ts';
import { Reach } from '../composer/Reach.tsx';
import { Ask } from '../ui/Dialog.tsx';
import { Input } from '../ui/Fields.tsx';
import { Form, type Filled } from '../ui/Form.tsx';
import { Card, Page } from '../ui/Page.tsx';
import { Loaded } from '../ui/States.tsx';
import { Pager, Table, usePageQuery } from '../ui/Table.tsx';
import { Badge, TwoLines } from '../ui/Values.tsx';
import { blankGroups, describeFilters, toFilters } from './conditions.ts';
import { AudiencePage } from './Devices.tsx';
import { FilterBuilder } from './FilterBuilder.tsx';

/** The built-in segments, everyone first, without their other names. */
export const offeredSegments = [...builtInSegments.keys()].filter((name) => name.endsWith(' Users'));

interface Segment {
  /** A built-in one has none. */
  id?: string;
  name: string;
  filters: FilterEntry[];
}

const builtIn = offeredSegments.map((name): Segment => ({
  name,
  filters: toFilterEntries(builtInSegments.get(name) ?? []),
}));

function Actions({ id, name }: Segment) {
  const call = useCall();
  return (
    <div className="row">
      {id && (
        <Ask
          button="Delete"
          title={`Delete “${name}”?`}
          submit="Delete"
          done="Segment deleted"
          danger
          action={() => call(deleteSegment, { params: { id } })}
        >
          <p>
            Sends already accepted keep their audience. A later API call that names this segment is refused.
          </p>
        </Ask>
      )}
      <Link className="button" href={`/notifications/new?${new URLSearchParams({ segment: name })}`}>
        Send to it
      </Link>
    </div>
  );
}

const Description = ({ id, name, filters }: Segment) => (
  <TwoLines below={describeFilters(filters) || 'every subscribed device'}>
    <strong>{name}</strong> {!id && <Badge>Built in</Badge>}
  </TwoLines>
);

export function Segments() {
  const canWrite = useCan('segments:write');
  const query = usePageQuery();
  const add = (
    <Link className="button primary" href="/audience/segments/new">
      New segment
    </Link>
  );
  return (
    <AudiencePage actions={canWrite && add}>
      <Card>
        <Loaded read={useRead(listSegments, { query }, { keepLast: true })}>
          {({ segments, total_count }) => (
            <>
              <Table<Segment>
                label="Segments"
                rows={query.offset === 0 ? [...segments, ...builtIn] : segments}
                keyOf={({ name }) => name}
                empty={null}
                columns={[
                  { head: 'Segment', kind: 'wrap', cell: Description },
                  canWrite && {
                    head: 'Actions',
                    kind: 'actions',
                    cell: (segment) => <Actions {...segment} />,
                  },
                ]}
              />
              <Pager total={total_count} />
            </>
          )}
        </Loaded>
      </Card>
    </AudiencePage>
  );
}

export function NewSegment() {
  const call = useCall();
  const [, navigate] = useLocation();
  const [groups, setGroups] = useState(blankGroups);
  const filters = toFilters(groups);
  async function save({ text }: Filled) {
    if (!filters) throw new Error('Finish or remove every condition first');
    await call(createSegment, { body: { name: text('name'), filters } });
    navigate('/audience/segments');
  }
  return (
    <Page title="New segment" back={['Segments', '/audience/segments']}>
      <Form action={save} submit="Save segment" done="Segment saved">
        <Card>
          <Input label="Name" name="name" hint="API calls name the segment in included_segments." required />
        </Card>
        <Card
          title="Who is in it"
          lead="Read afresh at each send."
          actions={<Reach target={filters && { filters }} />}
        >
          <FilterBuilder groups={groups} onChange={setGroups} />
        </Card>
      </Form>
    </Page>
  );
}
