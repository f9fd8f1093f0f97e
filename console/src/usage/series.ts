import { useQuery } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import { queries } from "../api/queries";
import type { Schemas } from "../api/types";

export const RANGES = { hour: "Hour", day: "24 hours", week: "7 days", month: "30 days" };
export type Range = keyof typeof RANGES;
export type Bucket = { from: Date; label: string; figures: Schemas["Figures"] };

export const REFRESH_MS = 30_000;

/** The bounds of each bar, on round times of the reader's own zone. The last bar is the present one. */
export function edgesOf(range: Range, now = new Date()): Date[] {
  const bars = { hour: 12, day: 24, week: 7, month: 30 }[range];
  return Array.from({ length: bars + 1 }, (_, index) => {
    const back = bars - 1 - index;
    if (range === "week" || range === "month") {
      return new Date(now.getFullYear(), now.getMonth(), now.getDate() - back);
    }
    const step = (range === "hour" ? 5 : 60) * 60_000;
    const intoStep = (now.getTime() - now.getTimezoneOffset() * 60_000) % step;
    return new Date(now.getTime() - intoStep - back * step);
  });
}

export function useSeries(range: Range) {
  const style: Intl.DateTimeFormatOptions =
    range === "hour" || range === "day"
      ? { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }
      : { month: "short", day: "numeric" };
  return useQuery({
    queryKey: ["usage", range],
    refetchInterval: REFRESH_MS,
    queryFn: async () => {
      const edges = edgesOf(range);
      const buckets: Bucket[] = [];
      // One at a time: the server runs only two reports at once, for everybody.
      for (const [index, from] of edges.slice(0, -1).entries()) {
        const to = edges[index + 1]!;
        const query = { from: from.toISOString(), to: to.toISOString() };
        const isOver = to.getTime() < Date.now() - REFRESH_MS;
        const { total } = await queries.fetchQuery({
          queryKey: ["usage-window", query, isOver],
          queryFn: () => answer(api.GET("/v1/usage", { params: { query } })),
          staleTime: isOver ? "static" : 0,
        });
        buckets.push({ from, label: from.toLocaleString("en", style), figures: total });
      }
      return buckets;
    },
  });
}
