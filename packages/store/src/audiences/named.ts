import type { DeviceType } from '@pushmesh/contracts';
import { asJson, hotQuery, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { unreachableSql, type DeviceGroup } from './facts.ts';
import type { NamedAudience } from './match.ts';

export interface NamedDevice extends Omit<DeviceGroup, 'seqs'> {
  seq: number;
  deviceType: DeviceType;
  /** The player id or user id that it was found by. */
  foundBy: string;
}

const columns = Prisma.sql`
  seq, provider, device_type AS "deviceType", ${unreachableSql} AS unreachable,
  timezone_id AS "timezoneId", timezone`;

/** The devices that each audience names on its platforms, subscribed or not, in the order of the audiences. */
export async function findNamedDevices(
  db: Queryable,
  wanted: { appId: string; audience: NamedAudience }[],
): Promise<NamedDevice[][]> {
  const asked = wanted.map(({ appId, audience }, index) => ({ index, appId, [audience.kind]: audience.ids }));
  // OFFSET 0 keeps each look-up an index probe, whatever the planner believes about the table.
  const [{ devices }] = await hotQuery<[{ devices: (NamedDevice & { index: number })[] | null }]>(db)`
    WITH asked AS (SELECT * FROM json_to_recordset(${asJson(asked)}) AS (index int, "appId" uuid, devices uuid[], users text[]))
    SELECT json_agg(device) AS devices FROM (
      SELECT index, name::text AS "foundBy", found.* FROM asked, unnest(asked.devices) AS name,
        LATERAL (SELECT ${columns} FROM devices WHERE id = name AND app_id = "appId" OFFSET 0) found
      UNION ALL
      SELECT index, name, found.* FROM asked, unnest(users) AS name,
        LATERAL (SELECT ${columns} FROM devices WHERE external_user_id = name AND app_id = "appId" OFFSET 0) found
    ) device`;
  const byAudience = Map.groupBy(devices ?? [], ({ index }) => index);
  return wanted.map(({ audience }, index) =>
    (byAudience.get(index) ?? []).filter(
      ({ deviceType }) => audience.deviceTypes?.includes(deviceType) ?? true,
    ),
  );
}
