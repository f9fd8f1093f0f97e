import { QueryClient, useQuery } from "@tanstack/react-query";
import { session } from "../session/credentials";
import { ApiError } from "./client";

/** How often a view that is live asks again. Nothing is asked while the tab is hidden. */
export const LIVE_MS = 2000;

// Status 0 is no answer at all.
const mayPass = (error: Error) =>
  !(error instanceof ApiError) || [0, 429].includes(error.status) || error.status >= 500;

export const queries = new QueryClient({
  defaultOptions: {
    // The server may be on this machine, so the browser's idea of being offline says nothing.
    queries: { retry: (failures, error) => failures < 2 && mayPass(error), networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

// One tenant's answers must never be shown to the next.
session.subscribe(() => {
  if (!session.get().token) {
    queries.clear();
  }
});

/** Every view that is shown under this key asks again, and drops any answer that is on its way. */
export function refreshUnder(queryKey: string[]) {
  // Invalidating alone lets a view's first request stand, though it was sent before the change.
  void queries
    .cancelQueries({ queryKey, type: "active", predicate: ({ state }) => state.data === undefined })
    .then(() => queries.invalidateQueries({ queryKey }));
}

/** After a change, every view that is shown asks again. */
export const refresh = () => refreshUnder([]);

type Feed<Entry> = { entries: Entry[]; ended: boolean };

/** Follows a numbered feed by long polling, and keeps all that it has given. */
export function useFeed<Entry extends { sequence: number }>(
  queryKey: string[],
  read: (query: { after: number; wait: number }, signal: AbortSignal) => Promise<Feed<Entry>>,
) {
  return useQuery({
    queryKey,
    queryFn: async ({ signal }) => {
      const known = queries.getQueryData<Feed<Entry>>(queryKey);
      const after = known?.entries.at(-1)?.sequence ?? 0;
      const page = await read({ after, wait: known && !known.ended ? 20 : 0 }, signal);
      return { entries: [...(known?.entries ?? []), ...page.entries], ended: page.ended };
    },
    structuralSharing: false,
    refetchInterval: ({ state }) => (state.data?.ended ? false : state.error ? 5 * LIVE_MS : 200),
  });
}
