import { useQuery } from "@tanstack/react-query";
import { ArrowUpRight, Workflow } from "lucide-react";
import { useStore } from "../ui/store";
import { answer, api } from "../api/client";
import { session } from "../session/credentials";

/** Temporal's UI shows every tenant's workflows, so only the operator gets a link to it. */
export function TemporalLink({ workflowId }: { workflowId?: string }) {
  const enabled = Boolean(useStore(session).operatorKey);
  const queryFn = () => answer(api.GET("/v1/admin/temporal"));
  const url = useQuery({ queryKey: ["temporal"], queryFn, enabled, staleTime: 60_000 }).data?.ui_url;
  if (!enabled || !url) {
    return null;
  }
  const href = `${url}/workflows${workflowId ? `/${encodeURIComponent(workflowId)}` : ""}`;
  return (
    <a className={workflowId ? "button" : undefined} href={href} target="_blank" rel="noreferrer">
      <Workflow />
      {workflowId ? "View in Temporal" : "Temporal"}
      <ArrowUpRight className="trailing" />
    </a>
  );
}
