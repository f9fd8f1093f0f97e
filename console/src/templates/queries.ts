import { useQuery } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import { LIVE_MS } from "../api/queries";

export function useTemplates() {
  return useQuery({
    queryKey: ["templates"],
    queryFn: async () => (await answer(api.GET("/v1/templates"))).templates,
    refetchInterval: 2 * LIVE_MS,
  });
}
