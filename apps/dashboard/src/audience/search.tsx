import { getPlayer, listPlayers, listUsers, uuid } from '@pushmesh/contracts';
import { useQuery } from '@tanstack/react-query';
import { Search } from 'lucide-react';
import { useEffect, useRef, type SubmitEvent } from 'react';
import { useSearchParams } from 'wouter';
import { hasStatus } from '../api/call.ts';
import { useApp, useCall } from '../api/hooks.ts';
import { Input } from '../ui/Fields.tsx';
import { idOf, MAX_ALIAS_LENGTH } from '../users/identity.tsx';

/** The users who have `text` as an alias, their devices, and the device that has it as its id or token. */
export async function findDevices(call: ReturnType<typeof useCall>, text: string) {
  const [users, byToken, byId] = await Promise.all([
    text.length > MAX_ALIAS_LENGTH
      ? []
      : call(listUsers, { query: { alias: text } }).then(({ data }) => data),
    call(listPlayers, { query: { identifier: text } }),
    uuid.safeParse(text).success &&
      call(getPlayer, { params: { id: text } }).catch((error: unknown) => {
        if (!hasStatus(error, 404)) throw error;
      }),
  ]);
  const byUser = await Promise.all(
    users.map((user) => call(listPlayers, { query: { onesignal_id: idOf(user) } })),
  );
  const devices = [...(byId ? [byId] : []), ...[...byUser, byToken].flatMap(({ players }) => players)];
  return { users, devices: [...new Map(devices.map((device) => [device.id, device])).values()] };
}

/** The search in the page's URL. */
export const useSearchText = () => useSearchParams()[0].get('q') ?? '';

export function useDeviceSearch() {
  const call = useCall();
  const text = useSearchText();
  const queryKey = [useApp().id, 'search', text];
  return {
    text,
    found: useQuery({ queryKey, queryFn: () => findDevices(call, text), enabled: text !== '' }),
  };
}

export function SearchForm({ label = 'User id, device id or token' }) {
  const [, setSearch] = useSearchParams();
  const text = useSearchText();
  const form = useRef<HTMLFormElement>(null);
  // Back and Forward change the search, and the box must follow.
  useEffect(() => form.current?.reset(), [text]);
  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const q = (new FormData(event.currentTarget).get('q') as string).trim();
    setSearch(q ? { q } : {});
  }
  return (
    <form ref={form} className="inline" role="search" onSubmit={submit}>
      <Input label={label} hideLabel placeholder={label} type="search" name="q" defaultValue={text} />
      <button className="button">
        <Search /> Find
      </button>
    </form>
  );
}
