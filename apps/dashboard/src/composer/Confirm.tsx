import { sendNotification, type SendAnswer } from '@pushmesh/contracts';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { queryClient } from '../api/cache.ts';
import { CallError } from '../api/call.ts';
import { useApp, useCall } from '../api/hooks.ts';
import { describeFilters } from '../audience/conditions.ts';
import { narrowingFacts } from '../notifications/describe.tsx';
import { FormDialog } from '../ui/Dialog.tsx';
import { dateAndTime, plural } from '../ui/format.ts';
import { Notice } from '../ui/States.tsx';
import { Facts } from '../ui/Values.tsx';
import type { SendBody } from './draft.ts';
import { languageOptions } from './Languages.tsx';
import { readSegmentFilters, reviewOf, type Review } from './review.ts';

/** A send that reaches nobody is a 200 for the API, and a failure for a person. */
export function requireSent({ id, explain }: SendAnswer): string {
  if (id) return id;
  throw new CallError(200, 'Nothing was sent', explain?.hint ?? '');
}

function describeChosen({ included_segments, filters, ...body }: SendBody) {
  if (included_segments) return included_segments.join(', ');
  if (filters) return describeFilters(filters);
  const users = body.include_external_user_ids ?? Object.values(body.include_aliases ?? {})[0];
  return users ? plural(users.length, 'user') : plural(body.include_player_ids?.length ?? 0, 'device id');
}

function unreachableIds({ errors }: SendAnswer): string[] {
  if (!errors || Array.isArray(errors)) return [];
  const { invalid_player_ids = [], invalid_external_user_ids = [], invalid_aliases = {} } = errors;
  return [
    ...new Set([invalid_player_ids, invalid_external_user_ids, ...Object.values(invalid_aliases)].flat()),
  ];
}

function describeTime({ send_after, delivery_time_of_day }: SendBody) {
  if (delivery_time_of_day) return `At ${delivery_time_of_day} on each device’s clock`;
  return send_after ? dateAndTime(send_after) : 'Now';
}

interface ConfirmProps {
  review: Review;
  idempotencyKey: string;
  onClose: () => void;
}

export function Confirm({ review, idempotencyKey, onClose }: ConfirmProps) {
  const [{ body, counted, segmentFilters }, setReview] = useState(review);
  const app = useApp();
  const call = useCall();
  const [, navigate] = useLocation();
  const devices = plural(counted.recipients, 'device');
  const verb = body.send_after || body.delayed_option ? 'Schedule for' : 'Send to';
  const unreachable = unreachableIds(counted);
  const written = Object.entries(body.contents ?? {}).flatMap(([tag, text]) => (text ? tag : []));

  async function send() {
    if ((await readSegmentFilters(call, body)) !== segmentFilters) {
      setReview(await reviewOf(call, body));
      // The count behind this dialog is out of date too.
      void queryClient.invalidateQueries();
      throw new Error('A segment was changed meanwhile. Check the new count, and confirm again.');
    }
    const answer = await call(sendNotification, { body, headers: { 'Idempotency-Key': idempotencyKey } });
    navigate(`/notifications/${requireSent(answer)}`);
  }

  return (
    <FormDialog
      title={`${verb} ${devices}?`}
      submit={`${verb} ${devices}`}
      action={send}
      disabled={counted.recipients === 0 && !body.send_after}
      onClose={onClose}
    >
      <Facts
        facts={{
          App: app.name,
          Audience: describeChosen(body),
          ...narrowingFacts(body),
          When: describeTime(body),
          Languages: Object.values(languageOptions(written)).join(', '),
        }}
      />
      {body.send_after && (
        <p className="muted">
          The audience is read again when the send starts, with the filters that its segments have then.
        </p>
      )}
      {unreachable.length > 0 && (
        <Notice
          tone="warn"
          title={`${plural(unreachable.length, 'id has', 'ids have')} no subscribed device`}
        >
          {unreachable.slice(0, 5).join(', ')}
        </Notice>
      )}
      {counted.warnings?.map((warning) => (
        <Notice key={warning} tone="warn" title={warning} />
      ))}
    </FormDialog>
  );
}
