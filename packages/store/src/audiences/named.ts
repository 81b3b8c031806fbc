import type { DeviceType } from '@pushmesh/contracts';
import { asJson, hotQuery, type Queryable } from '../db/database.ts';
import { Prisma } from '../generated/client.ts';
import { aliasOwnerSql } from '../users/user.ts';
import { unreachableSql, type DeviceGroup } from './facts.ts';
import type { NamedAudience } from './match.ts';

const { sql } = Prisma;

/** Ids of one kind: the values of an alias label or, with no label, player ids. */
export interface IdList {
  label: string | null;
  ids: string[];
}

export const idListsOf = (audience: NamedAudience): IdList[] =>
  audience.kind === 'devices'
    ? [{ label: null, ids: audience.ids }]
    : Object.entries(audience.aliases).map(([label, ids]) => ({ label, ids }));

export interface NamedDevice extends Omit<DeviceGroup, 'seqs'> {
  seq: number;
  deviceType: DeviceType;
  /** The list and the id that it was found by. */
  label: IdList['label'];
  foundBy: string;
}

const columns = sql`
  seq, provider, device_type AS "deviceType", ${unreachableSql} AS unreachable,
  timezone_id AS "timezoneId", timezone`;

const namedUserSql = aliasOwnerSql(sql`asked."appId"`, sql`asked.label`, sql`name`);

/**
 * The devices that each audience names on its platforms, subscribed or not, in the order of the audiences.
 * A device that is named under two labels is there twice.
 */
export async function findNamedDevices(
  db: Queryable,
  wanted: { appId: string; audience: NamedAudience }[],
): Promise<NamedDevice[][]> {
  const asked = wanted.flatMap(({ appId, audience }, index) =>
    idListsOf(audience).map(({ label, ids }) => ({ index, appId, label, [audience.kind]: ids })),
  );
  // OFFSET 0 keeps each look-up an index probe, whatever the planner believes about the table.
  const [{ devices }] = await hotQuery<[{ devices: (NamedDevice & { index: number })[] | null }]>(db)`
    WITH asked AS (
      SELECT * FROM json_to_recordset(${asJson(asked)})
        AS (index int, "appId" uuid, label text, devices uuid[], users text[])
    )
    SELECT json_agg(device) AS devices FROM (
      SELECT index, label, name::text AS "foundBy", found.*
      FROM asked, unnest(asked.devices) AS name,
        LATERAL (SELECT ${columns} FROM devices WHERE id = name AND app_id = "appId" OFFSET 0) found
      UNION ALL
      SELECT index, label, name, found.*
      FROM asked, unnest(asked.users) AS name,
        LATERAL (SELECT ${columns} FROM devices WHERE user_id = (${namedUserSql}) OFFSET 0) found
    ) device`;
  const byAudience = Map.groupBy(devices ?? [], ({ index }) => index);
  return wanted.map(({ audience }, index) =>
    (byAudience.get(index) ?? []).filter(
      ({ deviceType }) => audience.deviceTypes?.includes(deviceType) ?? true,
    ),
  );
}
