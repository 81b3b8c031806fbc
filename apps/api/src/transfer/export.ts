import { Readable } from 'node:stream';
import { downloadPlayers, everyone, exportPlayers, type SegmentRef } from '@pushmesh/contracts';
import { csvLines } from '@pushmesh/importer';
import { checkEarlierPushes, findUnusablePush, joinRules, referToSegments } from '@pushmesh/sending';
import type { App } from '@pushmesh/store/apps';
import type { Database } from '@pushmesh/store/db';
import { walkDevices, type ExportedDevice } from '@pushmesh/store/devices';
import { readSegments, type PresentSegment } from '@pushmesh/store/segments';
import type { Context } from '../context.ts';
import type { Router } from '../http/router.ts';
import { cellsOf, columns } from './columns.ts';
import { linkEnded, signedLinks, type Downloader } from './links.ts';

interface Export {
  activeSince?: number;
  segment?: string;
  /** Unless it is built in. The name may be another segment's by the time of the download. */
  segmentId?: string;
  subscribedOnly: boolean;
}

async function readSegment(db: Database, app: App, segment: SegmentRef): Promise<PresentSegment[]> {
  const target = { included_segments: [segment] };
  return (await readSegments(db, { appId: app.id, target })).included_segments ?? [];
}

async function* csvOf(
  batches: AsyncIterable<ExportedDevice[]>,
  { activeSince = -Infinity, subscribedOnly }: Export,
) {
  yield csvLines([Object.keys(columns)]);
  for await (const devices of batches) {
    const wanted = devices.filter(
      (device) => Date.parse(device.lastActiveAt) > activeSince && (device.subscribed || !subscribedOnly),
    );
    // Yield even an empty batch, since only a write detects that the reader has gone.
    yield csvLines(wanted.map(cellsOf));
  }
}

export function addExportRoutes(router: Router, context: Context, download: Downloader): void {
  const { db } = context;
  const links = signedLinks<Export>(context, 'export');

  router(exportPlayers, async (call) => {
    const { app, body } = call;
    const [segment] = (body.segment_name && (await referToSegments(db, app.id, [body.segment_name]))) || [];
    if (segment) {
      // This refuses a name that no segment has.
      const rule = joinRules('segment_name', await readSegment(db, app, segment));
      await checkEarlierPushes(context, app.id, { segment_name: rule });
    }
    const wanted: Export = {
      activeSince: body.last_active_since?.getTime(),
      segment: segment?.name,
      segmentId: segment?.id,
      subscribedOnly: Boolean(body.segment_name) && !body.include_unsubscribed,
    };
    return { csv_file_url: links.create(call, downloadPlayers, wanted, body.expires_in) };
  });

  router(downloadPlayers, async (call) => {
    const { app, wanted } = await links.open(call);
    const include = wanted.segment
      ? (await readSegment(db, app, { name: wanted.segment, id: wanted.segmentId }))[0]?.rule
      : everyone;
    if (!include) throw linkEnded("The link's segment has been deleted");
    const unusable = await findUnusablePush(context, app.id, { segment_name: include });
    if (unusable) throw linkEnded(unusable.message);

    const devices = walkDevices(db, app.id, { kind: 'rule', include, exclude: [] });
    // Postgres reads the next batch while this one is written.
    const readAhead = Readable.from(devices, { highWaterMark: 2 });
    return download(app, call.response, 'players.csv.gz', csvOf(readAhead, wanted));
  });
}
