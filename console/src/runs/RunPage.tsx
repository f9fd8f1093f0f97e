import "./runs.css";
import { useQuery } from "@tanstack/react-query";
import { Ban, SquareTerminal } from "lucide-react";
import { useEffect } from "react";
import { Link } from "wouter";
import { answer, api, byId, everyPage } from "../api/client";
import { LIVE_MS, refreshUnder } from "../api/queries";
import type { Run } from "../api/types";
import { TemporalLink } from "../shell/TemporalLink";
import { DialogAction } from "../ui/actions";
import { Ago, Progress, Stat } from "../ui/data";
import { count, figure, lasted } from "../ui/format";
import { useNow } from "../ui/hooks";
import { Card, Page } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { Timeline } from "./Timeline";

const MOST_STEPS = 2000;

export function RunPage({ id }: { id: string }) {
  const query = useQuery({
    queryKey: ["run", id],
    queryFn: () => answer(api.GET("/v1/runs/{id}", byId(id))),
    refetchInterval: ({ state }) => state.data !== undefined && !state.data.finished_at && LIVE_MS,
  });
  const run = query.data;
  const cancel = async () => void (await answer(api.POST("/v1/runs/{id}/cancel", byId(id))));
  return (
    <Page
      title={id}
      parent={["Runs", "/runs"]}
      badge={run && <Progress state={run.state} />}
      about={
        run && (
          <span>
            Started <Ago at={run.created_at} />
          </span>
        )
      }
      actions={
        run && (
          <>
            <TemporalLink workflowId={run.workflow_id} />
            {!run.finished_at && run.sandbox_id && (
              <Link className="button" href={`/sandboxes/${run.sandbox_id}`}>
                <SquareTerminal />
                Open its sandbox
              </Link>
            )}
            {!run.finished_at && (
              <DialogAction
                label="Cancel run"
                icon={Ban}
                look="danger"
                title={`Cancel ${id}?`}
                confirm="Stop it"
                destructive
                run={cancel}
              >
                <p className="muted">Its sandbox and all its checkpoints are deleted. Its steps stay readable.</p>
              </DialogAction>
            )}
          </>
        )
      }
    >
      <Loaded query={query}>{(loaded) => <History run={loaded} />}</Loaded>
    </Page>
  );
}

function History({ run }: { run: Run }) {
  const id = run.run_id;
  const ended = Boolean(run.finished_at);
  const now = useNow(ended ? null : 1000);
  const history = useQuery({
    queryKey: ["run", id, "history"],
    queryFn: async () => {
      const [steps, { recoveries }] = await Promise.all([
        everyPage(
          (query) => api.GET("/v1/runs/{id}/steps", { params: { path: { id }, query } }),
          (page) => page.steps,
          MOST_STEPS,
        ),
        answer(api.GET("/v1/runs/{id}/recoveries", byId(id))),
      ]);
      return { steps, recoveries };
    },
    refetchInterval: !ended && LIVE_MS * Math.max(1, Math.min(run.step_count, MOST_STEPS) / 200),
  });
  useEffect(() => void (ended && refreshUnder(["run", id, "history"])), [ended, id]);
  return (
    <>
      {run.error && <Notice tone="bad">{run.error.detail}</Notice>}
      <div className="card stats">
        <Stat label="Steps" value={figure(run.step_count)} />
        <Stat
          label="Checkpoint"
          value={run.checkpoint_every === 1 ? "Every step" : `Every ${count(run.checkpoint_every, "step")}`}
        />
        <Stat label="Recoveries" value={figure(run.recoveries)} />
        <Stat label={ended ? "Took" : "Running for"} value={lasted(run, now)} />
      </div>
      <Card
        title="Timeline"
        about={run.step_count > MOST_STEPS && `Only the first ${figure(MOST_STEPS)} steps are shown.`}
      >
        <Loaded query={history}>{(loaded) => <Timeline run={run} {...loaded} />}</Loaded>
      </Card>
    </>
  );
}
