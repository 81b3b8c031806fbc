import {
  deleteAlias,
  EXTERNAL_ID,
  ONESIGNAL_ID,
  setAliases,
  updateUserByAlias,
  type UserView,
} from '@pushmesh/contracts';
import { hasStatus, pathSegment } from '../api/call.ts';
import { useCall } from '../api/hooks.ts';
import { aliasesOf, byUserId, idOf, MAX_ALIAS_LENGTH } from './identity.tsx';
import { Pairs } from './Pairs.tsx';

export function Tags(user: UserView) {
  const call = useCall();
  const set = (name: string, value: string | null) =>
    call(updateUserByAlias, {
      params: byUserId(idOf(user)),
      body: { properties: { tags: { [name]: value } } },
    });
  return (
    <Pairs
      title="Tags"
      purpose="A user’s tags are on all their devices, for filters and Liquid."
      noun="tag"
      pairs={Object.entries(user.properties.tags).toSorted(([a], [b]) => a.localeCompare(b))}
      nameField={{ label: 'Name', maxLength: 256 }}
      maxValueLength={2048}
      effectOf={() => 'All their devices follow, also one that has a value of its own.'}
      set={set}
      remove={(name) => set(name, null)}
    />
  );
}

const aliasEffect = (label: string) =>
  label === EXTERNAL_ID
    ? 'Their devices stay with them. But a send to the present id will miss them, and a device that logs in with it becomes another user’s.'
    : 'A send to the present value will miss them.';

export function Aliases(user: UserView) {
  const call = useCall();
  const params = byUserId(idOf(user));
  async function set(label: string, typed: string) {
    // A pasted space cannot be seen, and would make every send and search miss them.
    const value = typed.trim();
    if (label === ONESIGNAL_ID) throw new Error('onesignal_id is the user’s own id, and cannot be changed');
    // Removing an alias puts its label in a path.
    pathSegment(label);
    await call(setAliases, { params, body: { identity: { [label]: value } } }).catch((error: unknown) => {
      throw hasStatus(error, 409)
        ? new Error(`Another user has this ${label}. Remove it from them first.`)
        : error;
    });
  }
  return (
    <Pairs
      title="Aliases"
      purpose="An alias is an id of yours for this person. Devices log in by the one labelled external_id."
      noun="alias"
      pairs={aliasesOf(user)}
      nameField={{ label: 'Label', maxLength: 128 }}
      maxValueLength={MAX_ALIAS_LENGTH}
      effectOf={aliasEffect}
      set={set}
      remove={(label) => call(deleteAlias, { params: { ...params, alias_label_to_delete: label } })}
    />
  );
}
