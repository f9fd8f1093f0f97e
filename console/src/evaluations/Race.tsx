import { Trophy } from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import type { Candidate, Evaluation, Schemas } from "../api/types";
import { Progress, toneOf, useFirst } from "../ui/data";
import { duration } from "../ui/format";
import { useNow } from "../ui/hooks";
import { Card } from "../ui/Page";

type Event = Schemas["EvaluationEvent"];
type Lap = {
  start?: number;
  end?: number;
  status: string;
  score?: number | null;
  sandboxId?: string | null;
  retries: number[];
};

function lapsOf(events: Event[]) {
  const laps = new Map<string, Lap>();
  for (const { type, candidate, at, status, score, sandbox_id } of events) {
    if (candidate && type.startsWith("candidate_")) {
      const lap = laps.get(candidate) ?? { status: "running", retries: [] };
      const time = Date.parse(at);
      if (type === "candidate_finished") Object.assign(lap, { end: time, status, score });
      else Object.assign(lap, { start: lap.start ?? time, sandboxId: sandbox_id });
      if (type === "candidate_retried") lap.retries.push(time);
      laps.set(candidate, lap);
    }
  }
  return laps;
}

type Props = {
  evaluation: Evaluation;
  candidates: Candidate[];
  events: Event[];
  chosen: number[];
  onToggle: (index: number) => void;
};

export function Race({ evaluation, candidates, events, chosen, onToggle }: Props) {
  const now = useNow(evaluation.finished_at ? null : 200);
  const laps = useMemo(() => lapsOf(events), [events]);
  const [shown, more] = useFirst(candidates);
  const start = Date.parse(evaluation.created_at);
  // The browser's clock may be behind the server's.
  const end = evaluation.finished_at
    ? Date.parse(evaluation.finished_at)
    : Math.max(now, Date.parse(events.at(-1)?.at ?? evaluation.created_at));
  const span = Math.max(1, end - start) * (evaluation.finished_at ? 1 : 1.1);
  const share = (millis: number) => `${(100 * millis) / span}%`;
  const finished = [...laps.values()].filter((lap) => lap.end).length;

  return (
    <Card
      title="Race"
      about={`${finished} of ${evaluation.candidate_count} finished in ${duration((end - start) / 1000)}. Tick up to three to compare them.`}
    >
      <div className="table">
        <table className="race">
          <thead>
            <tr>
              <th>Candidate</th>
              <th>Status</th>
              <th className="lane">
                <div className="row spread">
                  <span>0</span>
                  <span>{duration(span / 2000)}</span>
                  <span>{duration(span / 1000)}</span>
                </div>
              </th>
              <th className="right">Time</th>
              <th className="right">Score</th>
            </tr>
          </thead>
          <tbody>
            {shown.map((candidate) => {
              const lap = laps.get(candidate.name);
              const status = lap?.status ?? candidate.status;
              const won = candidate.name === evaluation.winner;
              const millis = lap?.start ? (lap.end ?? end) - lap.start : undefined;
              return (
                <tr key={candidate.index}>
                  <td>
                    <label className="check strong">
                      <input
                        type="checkbox"
                        checked={chosen.includes(candidate.index)}
                        onChange={() => onToggle(candidate.index)}
                      />
                      <span className="clip">{candidate.name}</span>
                      {won && <Trophy className="gold" role="img" aria-hidden={false} aria-label="Winner" />}
                    </label>
                  </td>
                  <td title={candidate.reason ?? undefined}>
                    {status === "running" && lap?.sandboxId ? (
                      <Link href={`/sandboxes/${lap.sandboxId}/processes`} title="Watch its processes">
                        <Progress state={status} />
                      </Link>
                    ) : (
                      <Progress state={status} />
                    )}
                  </td>
                  <td className="lane">
                    <div className="track">
                      {lap?.start && millis !== undefined && (
                        <i
                          className={`lap ${won ? "won" : status === "running" ? "busy" : toneOf(status)}`}
                          style={{ left: share(lap.start - start), width: share(millis) }}
                        />
                      )}
                      {lap?.retries.map((at) => (
                        <i
                          key={at}
                          className="retry"
                          title="It lost its VM, and started over"
                          style={{ left: share(at - start) }}
                        />
                      ))}
                    </div>
                  </td>
                  <td className="right muted">{millis === undefined ? "–" : duration(millis / 1000)}</td>
                  <td className="right strong">{lap?.score ?? candidate.score ?? "–"}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
        {more}
      </div>
    </Card>
  );
}
