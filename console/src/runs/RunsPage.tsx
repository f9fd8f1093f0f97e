import { useQuery } from "@tanstack/react-query";
import { Footprints } from "lucide-react";
import { Link } from "wouter";
import { api, everyPage } from "../api/client";
import { LIVE_MS } from "../api/queries";
import { Ago, Progress, Table } from "../ui/data";
import { figure, lasted } from "../ui/format";
import { useNow } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";

export function RunsPage() {
  const now = useNow(1000);
  const runs = useQuery({
    queryKey: ["runs"],
    queryFn: () =>
      everyPage(
        (query) => api.GET("/v1/runs", { params: { query } }),
        (page) => page.runs,
      ),
    refetchInterval: ({ state }) => LIVE_MS * Math.max(1, (state.data?.length ?? 0) / 500),
  });
  return (
    <Page
      title="Runs"
      about="Steps with a checkpoint after each, which outlive a crash of the VM, its host or the agent."
    >
      <div className="card">
        <Loaded query={runs}>
          {(rows) =>
            rows.length === 0 ? (
              <Empty icon={Footprints} title="No runs yet">
                <p>Start one from Python. You can then fork from any of its steps here.</p>
                <pre className="snippet">
                  {'run = client.start_run(template="python")\nrun.step("test", "pytest -q")'}
                </pre>
              </Empty>
            ) : (
              <Table
                rows={rows.toReversed()}
                keyOf={(each) => each.run_id}
                columns={{
                  Run: (each) => (
                    <Link className="link strong" href={`/runs/${each.run_id}`}>
                      {each.run_id}
                    </Link>
                  ),
                  State: (each) => <Progress state={each.state} />,
                  ">Steps": (each) => figure(each.step_count),
                  ">Recoveries": (each) => figure(each.recoveries),
                  ">Took": (each) => lasted(each, now),
                  ">Started": (each) => <Ago at={each.created_at} />,
                }}
              />
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
