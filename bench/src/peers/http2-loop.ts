// The least that any sender must do: it shows the ceiling of node:http2 and of the sink.
import { randomUUID } from 'node:crypto';
import { BODY, inParallel, TITLE, tokenOf } from '../workload.ts';
import { serveLoop } from './peer.ts';
import { apnsPayload, sendApns } from './send-apns.ts';

await serveLoop((count) => {
  const tokens = Array.from({ length: count }, (_, index) => tokenOf(index));
  const payload = apnsPayload({ title: TITLE, body: BODY }, randomUUID(), '');
  return () => inParallel(count, 500, (index) => sendApns(tokens[index]!, payload));
});
