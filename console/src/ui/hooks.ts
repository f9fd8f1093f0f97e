import { useEffect, useState } from "react";
import { useSearchParams } from "wouter";

/** State that lives in the address, so that a view can be bookmarked. The default is left out of it. */
export function useParam(name: string, fallback = "", history: "replace" | "push" = "replace") {
  // Its own reading of the address decodes a percent sign twice, which would name another file.
  const [, setParameters] = useSearchParams();
  const set = (value: string) => {
    const next = new URLSearchParams(location.search);
    if (value === fallback) {
      next.delete(name);
    } else {
      next.set(name, value);
    }
    setParameters(next, { replace: history === "replace" });
  };
  return [new URLSearchParams(location.search).get(name) ?? fallback, set] as const;
}

/** The time, kept up to date. With null it stands still. */
export function useNow(everyMs: number | null) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = everyMs === null ? undefined : setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}
