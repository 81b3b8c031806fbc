import { randomUUID } from 'node:crypto';
import http2 from 'node:http2';
import { initializeApp } from 'firebase-admin/app';
import { getMessaging } from 'firebase-admin/messaging';
import { BODY, fcmTokenOf, inBatches, TITLE } from '../workload.ts';
import { serveLoop, settings } from './peer.ts';

// Its host is built in, so every connection that it opens is turned to the sink.
const { connect } = http2;
Object.assign(http2, {
  connect(_: string, options: http2.ClientSessionOptions) {
    const session = connect(settings.SINK_URL, options);
    const request = session.request.bind(session);
    // It writes the scheme as `https:`, which Google lets pass and Node's server does not.
    session.request = (headers) => request({ ...(headers as http2.OutgoingHttpHeaders), ':scheme': 'https' });
    return session;
  },
});

// Given both of these, it asks Google for neither a token nor a project.
initializeApp({
  projectId: 'bench',
  credential: { getAccessToken: async () => ({ access_token: 'bench', expires_in: 3599 }) },
});

await serveLoop((count) => {
  const tokens = Array.from({ length: count }, (_, index) => fcmTokenOf(index));
  const message = { notification: { title: TITLE, body: BODY }, data: { pm_msg_id: randomUUID() } };
  return () =>
    inBatches(count, 500, 4, async (indexes) => {
      const batch = { ...message, tokens: indexes.map((index) => tokens[index]) };
      const { responses } = await getMessaging().sendEachForMulticast(batch);
      for (const { error } of responses) if (error) throw error;
    });
});
