import type { DeviceType } from '@pushmesh/contracts';
import { credentialStateSql, type CredentialKey, type CredentialState } from '../apps/credentials.ts';
import { asArray, type Queryable } from '../database.ts';
import { unreachableSql, type MemberGroup } from '../devices/audience.ts';

/** A device as it is at the moment of sending. */
export interface Member {
  seq: number;
  id: string;
  provider: string;
  token: string;
  deviceType: DeviceType;
  unreachable: MemberGroup['leftOut'];
  externalUserId: string | null;
  language: string | null;
  dataOnly: boolean;
  installationId: boolean;
  apnsEnvironment: 'production' | 'sandbox' | null;
  webP256: string | null;
  webAuth: string | null;
  /** Null unless asked for. */
  tags: Record<string, string> | null;
}

export async function loadMembers(db: Queryable, key: CredentialKey, seqs: number[], withTags: boolean) {
  const [loaded] = await db.$queryRaw<[{ members: Member[] | null; credential: CredentialState }]>`
    SELECT (SELECT to_json(state) FROM (${credentialStateSql(key)}) state) AS credential, json_agg(member) AS members
    FROM (
      SELECT seq, id, provider, token, device_type AS "deviceType", ${unreachableSql} AS unreachable,
        external_user_id AS "externalUserId", language, data_only AS "dataOnly", installation_id AS "installationId",
        apns_environment AS "apnsEnvironment", web_p256 AS "webP256", web_auth AS "webAuth",
        CASE WHEN ${withTags} THEN tags END AS tags
      FROM devices WHERE seq = ANY (${asArray(seqs, 'bigint')})
    ) member`;
  return { credential: loaded.credential, members: loaded.members ?? [] };
}
