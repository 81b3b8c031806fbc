import { listAppAuditEntries, listAuditEntries, type AuditEntryView } from '@pushmesh/contracts';
import { Link } from 'wouter';
import { useCall, useFeed, useMe } from '../api/hooks.ts';
import { dateAndTime } from '../ui/format.ts';
import { Card, Page } from '../ui/Page.tsx';
import { Empty, Loaded } from '../ui/States.tsx';
import { byId, More, Table } from '../ui/Table.tsx';
import { TwoLines } from '../ui/Values.tsx';

function Subject({ entry: { route, app_id, subject_id } }: { entry: AuditEntryView }) {
  if (!subject_id) return null;
  // Ids begin with their time, so it is the end that tells them apart.
  const short = <code title={subject_id}>…{subject_id.slice(-8)}</code>;
  return route.includes('/notifications') ? (
    <Link href={`~/apps/${app_id}/notifications/${subject_id}`}>{short}</Link>
  ) : (
    short
  );
}

export function AuditLog({ ofApp }: { ofApp: boolean }) {
  const { apps } = useMe();
  const call = useCall();
  const feed = useFeed(['audit'], (cursor) =>
    call(ofApp ? listAppAuditEntries : listAuditEntries, { query: { cursor } }),
  );
  return (
    <Card>
      <Loaded read={feed}>
        {(entries) => (
          <Table
            label="Audit log"
            rows={entries}
            keyOf={byId}
            empty={<Empty title="Nothing has been changed yet" />}
            columns={[
              {
                head: 'What',
                kind: 'main',
                cell: ({ summary, route, fields }) => (
                  <TwoLines below={fields.join(', ') || route}>{summary}</TwoLines>
                ),
              },
              { head: 'Subject', minor: true, cell: (entry) => <Subject entry={entry} /> },
              !ofApp && {
                head: 'App',
                minor: true,
                cell: ({ app_id }) => apps.find(({ id }) => id === app_id)?.name,
              },
              {
                head: 'Who and when',
                cell: ({ actor, at }) => <TwoLines below={dateAndTime(at)}>{actor}</TwoLines>,
              },
            ]}
          />
        )}
      </Loaded>
      <More feed={feed} />
    </Card>
  );
}

export const InstallationAudit = () => (
  <Page
    title="Audit log"
    lead="Who sent, cancelled or changed what, in every app. It names fields, never their values."
  >
    <AuditLog ofApp={false} />
  </Page>
);
