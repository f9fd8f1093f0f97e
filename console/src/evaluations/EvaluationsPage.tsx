import { useQuery } from "@tanstack/react-query";
import { Trophy } from "lucide-react";
import { Link } from "wouter";
import { api, everyPage } from "../api/client";
import { LIVE_MS } from "../api/queries";
import { Ago, Meter, Progress, Table } from "../ui/data";
import { lasted, words } from "../ui/format";
import { useNow } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";

const EXAMPLE = `client.best_of(
    sandbox,
    [Candidate(name, files=...) for name in fixes],
    judge="pytest -q",
)`;

export function EvaluationsPage() {
  const now = useNow(1000);
  const evaluations = useQuery({
    queryKey: ["evaluations"],
    queryFn: () =>
      everyPage(
        (query) => api.GET("/v1/evaluations", { params: { query } }),
        (page) => page.evaluations,
      ),
    refetchInterval: ({ state }) => LIVE_MS * Math.max(1, (state.data?.length ?? 0) / 500),
  });
  return (
    <Page title="Evaluations" about="Best-of-N: every candidate runs in a fork of its own, and the best one stays.">
      <div className="card">
        <Loaded query={evaluations}>
          {(rows) =>
            rows.length === 0 ? (
              <Empty icon={Trophy} title="No evaluations yet">
                <p>Start one from Python, and watch its candidates race here.</p>
                <pre className="snippet">{EXAMPLE}</pre>
              </Empty>
            ) : (
              <Table
                rows={rows.toReversed()}
                keyOf={(each) => each.evaluation_id}
                columns={{
                  Evaluation: (each) => (
                    <Link className="mono link" href={`/evaluations/${each.evaluation_id}`}>
                      {each.evaluation_id}
                    </Link>
                  ),
                  State: (each) => <Progress state={each.state} />,
                  Candidates: (each) => (
                    <div className="row">
                      <Meter label="Finished candidates" value={each.finished_count} of={each.candidate_count} />
                      {each.finished_count}/{each.candidate_count}
                    </div>
                  ),
                  Strategy: (each) => words(each.strategy),
                  Winner: (each) =>
                    each.winner ? (
                      <span className="row strong">
                        <Trophy className="gold" />
                        <span className="clip">{each.winner}</span>
                      </span>
                    ) : (
                      "–"
                    ),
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
