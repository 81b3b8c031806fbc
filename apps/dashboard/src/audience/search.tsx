import { getPlayer, listPlayers, uuid, type PlayerView } from '@pushmesh/contracts';
import { useQuery } from '@tanstack/react-query';
import { Search } from 'lucide-react';
import type { SubmitEvent } from 'react';
import { useSearchParams } from 'wouter';
import { CallError } from '../api/call.ts';
import { useApp, useCall } from '../api/hooks.ts';
import { Input } from '../ui/Fields.tsx';

const MAX_USER_ID_LENGTH = 256;

/** The devices that have `text` as their id, their user's id or their token. */
export async function findDevices(call: ReturnType<typeof useCall>, text: string): Promise<PlayerView[]> {
  const [byUser, byToken, byId] = await Promise.all([
    text.length <= MAX_USER_ID_LENGTH ? call(listPlayers, { query: { external_user_id: text } }) : undefined,
    call(listPlayers, { query: { identifier: text } }),
    uuid.safeParse(text).success &&
      call(getPlayer, { params: { id: text } }).catch((error: unknown) => {
        if (!(error instanceof CallError && error.status === 404)) throw error;
      }),
  ]);
  const devices = [...(byId ? [byId] : []), ...(byUser?.players ?? []), ...byToken.players];
  return [...new Map(devices.map((device) => [device.id, device])).values()];
}

/** The search in the page's URL. */
export function useDeviceSearch() {
  const call = useCall();
  const text = useSearchParams()[0].get('q') ?? '';
  const queryKey = [useApp().id, 'search', text];
  return {
    text,
    found: useQuery({ queryKey, queryFn: () => findDevices(call, text), enabled: text !== '' }),
  };
}

export function SearchForm() {
  const [search, setSearch] = useSearchParams();
  const label = 'User id, device id or token';
  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const q = (new FormData(event.currentTarget).get('q') as string).trim();
    setSearch(q ? { q } : {});
  }
  return (
    <form className="inline" role="search" onSubmit={submit}>
      <Input
        label={label}
        hideLabel
        placeholder={label}
        type="search"
        name="q"
        defaultValue={search.get('q') ?? ''}
      />
      <button className="button">
        <Search /> Find
      </button>
    </form>
  );
}
