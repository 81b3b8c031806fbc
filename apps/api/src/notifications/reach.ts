import type { Audience, SendAnswer } from '@pushmesh/contracts';
import {
  countAudience,
  estimateAudience,
  findNamedMembers,
  type NamedAudience,
  type NamedMember,
} from '@pushmesh/store/audiences';
import { CHUNK_DEVICES } from '@pushmesh/store/chunks';
import { groupCommit, type Database } from '@pushmesh/store/db';

/** Whom a send would reach now. */
export interface Reach {
  recipients: number;
  exact: boolean;
  /** For a send by ids: its devices, subscribed or not. */
  members?: NamedMember[];
  /** The ids that lead to no subscribed device. */
  errors?: SendAnswer['errors'];
}

export function createReachFinder(db: Database) {
  const find = (wanted: { appId: string; audience: NamedAudience }[]) => findNamedMembers(db, wanted);
  const findTogether = groupCommit(find);

  return async (appId: string, audience: Audience, exactly: boolean): Promise<Reach> => {
    if (audience.kind === 'rule') {
      return {
        recipients: await (exactly ? countAudience : estimateAudience)(db, appId, audience),
        exact: exactly,
      };
    }
    // A long list goes by itself, or every single send would wait for it.
    const wanted = { appId, audience };
    const [members = []] =
      audience.ids.length > CHUNK_DEVICES ? await find([wanted]) : [await findTogether(wanted)];
    const reachable = members.filter((member) => !member.leftOut);
    const found = new Set(reachable.map((member) => member.foundBy));
    const invalid = audience.ids.filter((id) => !found.has(id));
    const field = audience.kind === 'devices' ? 'invalid_player_ids' : 'invalid_external_user_ids';
    return {
      recipients: reachable.length,
      exact: true,
      members,
      errors: invalid.length > 0 ? { [field]: invalid } : undefined,
    };
  };
}

export function explainNobody({ members }: Reach): { code: string; hint: string } {
  if (!members)
    return { code: 'empty_audience', hint: 'No subscribed device matches these segments or filters.' };
  if (members.length === 0) {
    return {
      code: 'unknown_recipients',
      hint: 'No device of this app, on the chosen platforms, has any of these ids.',
    };
  }
  const optedOut = members.filter((member) => member.leftOut === 'opted_out').length;
  return {
    code: 'recipients_unsubscribed',
    hint: `Of the devices found, ${optedOut} opted out and ${members.length - optedOut} have a dead token.`,
  };
}
