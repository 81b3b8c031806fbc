import { QueryClient } from '@tanstack/react-query';
import { CallError } from './call.ts';
import { token } from './stored.ts';

const mayPass = (error: Error) => error instanceof CallError && (error.status === 0 || error.status >= 500);

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { networkMode: 'always', retry: (failures, error) => failures < 1 && mayPass(error) },
    // By default a change made offline would wait, and go out whenever the network returns.
    mutations: { networkMode: 'always', gcTime: 0 },
  },
});

// Nothing that one operator read is shown to the next.
token.subscribe(() => queryClient.clear());
