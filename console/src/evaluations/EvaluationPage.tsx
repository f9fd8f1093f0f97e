import "./evaluations.css";
import { useQuery } from "@tanstack/react-query";
import { Ban, SquareTerminal, Trophy } from "lucide-react";
import { useEffect } from "react";
import { Link } from "wouter";
import { answer, api, byId, everyPage } from "../api/client";
import { LIVE_MS, refreshUnder, useFeed } from "../api/queries";
import type { Candidate, Evaluation } from "../api/types";
import { SandboxLink } from "../sandboxes/Inspector";
import { useSandbox } from "../sandboxes/queries";
import { TemporalLink } from "../shell/TemporalLink";
import { DialogAction } from "../ui/actions";
import { Ago, Progress } from "../ui/data";
import { count, figure } from "../ui/format";
import { useParam } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { Comparison } from "./Comparison";
import { Race } from "./Race";

const MOST_CANDIDATES = 1000;
const MOST_COMPARED = 3;
const STRATEGIES: Record<string, string> = {
  highest: "Highest score wins",
  lowest: "Lowest score wins",
  first_pass: "First to pass wins",
  all: "No winner is chosen",
};

export function EvaluationPage({ id }: { id: string }) {
  const query = useQuery({
    queryKey: ["evaluation", id],
    queryFn: () => answer(api.GET("/v1/evaluations/{id}", byId(id))),
    refetchInterval: ({ state }) => state.data !== undefined && !state.data.finished_at && LIVE_MS,
  });
  const evaluation = query.data;
  const cancel = async () => void (await answer(api.POST("/v1/evaluations/{id}/cancel", byId(id))));
  return (
    <Page
      title={id}
      parent={["Evaluations", "/evaluations"]}
      badge={evaluation && <Progress state={evaluation.state} />}
      about={
        evaluation && (
          <>
            <span>
              {STRATEGIES[evaluation.strategy]} · {count(evaluation.candidate_count, "candidate")} · started{" "}
              <Ago at={evaluation.created_at} />
            </span>
            <span>
              from{" "}
              {evaluation.source.startsWith("sb") ? (
                <SandboxLink id={evaluation.source} />
              ) : (
                <span className="mono">{evaluation.source}</span>
              )}
            </span>
          </>
        )
      }
      actions={
        evaluation && (
          <>
            <TemporalLink workflowId={evaluation.workflow_id} />
            {!evaluation.finished_at && (
              <DialogAction
                label="Cancel evaluation"
                icon={Ban}
                look="danger"
                title="Cancel this evaluation?"
                confirm="Stop it"
                destructive
                run={cancel}
              >
                <p className="muted">Every candidate's sandbox is destroyed, and there is no winner.</p>
              </DialogAction>
            )}
          </>
        )
      }
    >
      <Loaded query={query}>{(loaded) => <Standings evaluation={loaded} />}</Loaded>
    </Page>
  );
}

function Standings({ evaluation }: { evaluation: Evaluation }) {
  const id = evaluation.evaluation_id;
  const [compared, setCompared] = useParam("compare", "best");
  const feed = useFeed(["events", id], async (query, signal) => {
    const { events, ended } = await answer(
      api.GET("/v1/evaluations/{id}/events", { params: { path: { id }, query }, signal }),
    );
    return { entries: events, ended };
  });
  const candidates = useQuery({
    queryKey: ["evaluation", id, "candidates"],
    queryFn: () =>
      everyPage(
        (query) => api.GET("/v1/evaluations/{id}/candidates", { params: { path: { id }, query } }),
        (page) => page.candidates,
        MOST_CANDIDATES,
      ),
    // Events drive the race. The outputs, which may be large, are read at this slower pace.
    refetchInterval: ({ state }) => !state.data?.[0]?.rank && LIVE_MS * Math.max(1, (state.data?.length ?? 0) / 100),
  });
  const ended = feed.data?.ended;
  useEffect(() => void (ended && refreshUnder(["evaluation", id])), [ended, id]);

  return (
    <Loaded query={candidates}>
      {(all) => {
        const winner = all.find((each) => each.name === evaluation.winner);
        const best = all
          .filter((each) => each.duration != null)
          .slice(0, 2)
          .map((each) => each.index);
        const chosen =
          compared === "best" ? best : compared.split(".").filter(Boolean).map(Number).slice(-MOST_COMPARED);
        const toggle = (index: number) =>
          setCompared(
            (chosen.includes(index) ? chosen.filter((each) => each !== index) : [...chosen, index])
              .slice(-MOST_COMPARED)
              .join("."),
          );
        return (
          <>
            {evaluation.error && <Notice tone="bad">{evaluation.error.detail}</Notice>}
            {evaluation.timed_out && (
              <Notice tone="info">It ran out of time before every candidate had finished.</Notice>
            )}
            {evaluation.state === "completed" && !evaluation.winner && evaluation.strategy !== "all" && (
              <Notice tone="info">No candidate passed, so there is no winner.</Notice>
            )}
            {evaluation.finished_at && winner?.rank != null && <Winner winner={winner} />}
            <Loaded query={feed}>
              {({ entries }) => (
                <Race evaluation={evaluation} candidates={all} events={entries} chosen={chosen} onToggle={toggle} />
              )}
            </Loaded>
            {evaluation.candidate_count > MOST_CANDIDATES && (
              <Notice tone="info">
                Only the first {figure(MOST_CANDIDATES)} candidates are shown: the best, once it has ended.
              </Notice>
            )}
            <Comparison candidates={chosen.flatMap((index) => all.filter((each) => each.index === index))} />
          </>
        );
      }}
    </Loaded>
  );
}

function Winner({ winner }: { winner: Candidate }) {
  return (
    <section className="card winner" aria-label="Winner">
      <span className="empty-icon">
        <Trophy />
      </span>
      <div className="page-title">
        <h2 className="clip">{winner.name}</h2>
        <p className="muted">{winner.score == null ? "The winner" : `The winner, with a score of ${winner.score}`}</p>
      </div>
      {winner.sandbox_id ? (
        <WinnersTerminal id={winner.sandbox_id} />
      ) : (
        <span className="muted push">Its sandbox was not kept.</span>
      )}
    </section>
  );
}

function WinnersTerminal({ id }: { id: string }) {
  return useSandbox(id).data?.state === "destroyed" ? (
    <span className="muted push">Its sandbox has been destroyed since.</span>
  ) : (
    <Link className="button primary push" href={`/sandboxes/${id}/terminal`}>
      <SquareTerminal />
      Open the winner's terminal
    </Link>
  );
}
