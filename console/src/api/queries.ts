// Answers of the API as state: fetched, cached, tried again, and refreshed after a change.
import { MutationCache, QueryCache, QueryClient, useMutation } from "@tanstack/preact-query";
import { key, signOut } from "../app/session";
import { ApiError, connect } from "./client";

export const api = connect(() => key.value);

const BUSY = [429, 503];

function onError(error: Error): void {
  if (error instanceof ApiError && error.status === 401) signOut("The key is unknown or has been revoked.");
}

export const queries = new QueryClient({
  queryCache: new QueryCache({ onError }),
  mutationCache: new MutationCache({ onError }),
  defaultOptions: {
    queries: {
      // The server may be on this machine, and answer while the browser is offline.
      networkMode: "always",
      refetchOnReconnect: true,
      refetchOnWindowFocus: false,
      retry: (failures, error) => failures < 2 && error instanceof ApiError && BUSY.includes(error.status),
    },
    mutations: { networkMode: "always" },
  },
});

/** Fetches again all that a change may have touched. A query that is `static` never changes. */
export const refresh = () => queries.invalidateQueries();

/** A change on the server, after which the screen is brought up to date. */
export const useChange = <Result, Input = void>(change: (input: Input) => Promise<Result>) =>
  useMutation({ mutationFn: change, onSuccess: refresh });

/** For `useInfiniteQuery` on a list that pages by cursor. */
export const BY_CURSOR = {
  initialPageParam: undefined as string | undefined,
  getNextPageParam: (page: { next_cursor: string | null }) => page.next_cursor,
};
