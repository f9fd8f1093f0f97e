import { useQuery } from "@tanstack/react-query";
import { Ban } from "lucide-react";
import { answer, api, byId } from "../api/client";
import { LIVE_MS, useFeed } from "../api/queries";
import { TemporalLink } from "../shell/TemporalLink";
import { Action } from "../ui/actions";
import { Ago, Progress } from "../ui/data";
import { lasted, plain } from "../ui/format";
import { useNow } from "../ui/hooks";
import { Code } from "../ui/output";
import { Card, Page } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";

export function BuildPage({ id }: { id: string }) {
  const query = useQuery({
    queryKey: ["build", id],
    queryFn: () => answer(api.GET("/v1/template-builds/{id}", byId(id))),
    refetchInterval: ({ state }) => state.data !== undefined && !state.data.finished_at && LIVE_MS,
  });
  const build = query.data;
  const now = useNow(build?.finished_at ? null : 1000);
  const cancel = async () => void (await answer(api.POST("/v1/template-builds/{id}/cancel", byId(id))));
  return (
    <Page
      title={build ? `Build of ${build.name}` : id}
      parent={["Templates", "/templates"]}
      badge={build && <Progress state={build.state} />}
      about={
        build && (
          <>
            <span className="mono">{id}</span>
            <span>
              started <Ago at={build.created_at} /> · {lasted(build, now)}
            </span>
          </>
        )
      }
      actions={
        build && (
          <>
            <TemporalLink workflowId={build.workflow_id} />
            {!build.finished_at && <Action label="Cancel build" icon={Ban} look="danger" run={cancel} />}
          </>
        )
      }
    >
      <Loaded query={query}>
        {({ error }) => (
          <>
            {error && <Notice tone="bad">{error.detail}</Notice>}
            <Log id={id} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Log({ id }: { id: string }) {
  const log = useFeed(["build-log", id], (query, signal) =>
    answer(api.GET("/v1/template-builds/{id}/logs", { params: { path: { id }, query }, signal })),
  );
  return (
    <Card title="Log" className="tall">
      <Loaded query={log}>
        {({ entries }) => (
          <Code label="Build log" follows>
            {plain(entries.map((entry) => entry.text).join("")) || "Nothing yet."}
          </Code>
        )}
      </Loaded>
    </Card>
  );
}
