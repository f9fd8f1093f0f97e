import { useQuery } from "@tanstack/react-query";
import { answer, api, ApiError, byId, everyPage } from "../api/client";
import { LIVE_MS, queries } from "../api/queries";
import type { Sandbox } from "../api/types";
import type { Inventory } from "./lineage";

/** A longer line of destroyed ancestors is filled in over the next refreshes. */
const MOST_LOOKUPS = 40;

export const nameOf = (sandbox: Sandbox) => sandbox.name ?? sandbox.labels["ramet.candidate"] ?? sandbox.sandbox_id;

async function readInventory(): Promise<Inventory> {
  const [sandboxes, snapshots] = await Promise.all([
    everyPage(
      (query) => api.GET("/v1/sandboxes", { params: { query } }),
      (page) => page.sandboxes,
    ),
    everyPage(
      (query) => api.GET("/v1/snapshots", { params: { query } }),
      (page) => page.snapshots,
    ),
  ]);
  const earlier = queries.getQueryData<Inventory>(["inventory"])?.ancestors ?? [];
  const destroyed = new Map(
    earlier.filter((each) => each.state === "destroyed").map((each) => [each.sandbox_id, each]),
  );
  const seen = new Set(sandboxes.map((each) => each.sandbox_id));
  const ancestors: Sandbox[] = [];
  const wanted = [...sandboxes.map((each) => each.parent_id), ...snapshots.map((each) => each.sandbox_id)];
  let lookups = 0;
  // The list grows while it is walked.
  for (const id of wanted) {
    if (id && !seen.has(id)) {
      seen.add(id);
      const ancestor = destroyed.get(id) ?? (lookups++ < MOST_LOOKUPS ? await lookUp(id) : undefined);
      if (ancestor) {
        ancestors.push(ancestor);
        wanted.push(ancestor.parent_id);
      }
    }
  }
  return { sandboxes, snapshots, ancestors };
}

const lookUp = (id: string) =>
  answer(api.GET("/v1/sandboxes/{id}", byId(id))).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  });

/** Every live sandbox and snapshot, and the destroyed sandboxes that they descend from. */
export function useInventory() {
  return useQuery({
    queryKey: ["inventory"],
    queryFn: readInventory,
    refetchInterval: ({ state }) => LIVE_MS * Math.max(1, (state.data?.sandboxes.length ?? 0) / 500),
  });
}

export function useSandbox(id: string) {
  return useQuery({
    queryKey: ["sandbox", id],
    queryFn: () => answer(api.GET("/v1/sandboxes/{id}", byId(id))),
    // What the list knows is shown at once.
    placeholderData: () =>
      queries.getQueryData<Inventory>(["inventory"])?.sandboxes.find((each) => each.sandbox_id === id),
    refetchInterval: ({ state }) => state.data !== undefined && state.data.state !== "destroyed" && LIVE_MS,
  });
}
