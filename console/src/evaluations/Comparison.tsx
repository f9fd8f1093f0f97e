import type { Candidate } from "../api/types";
import { Progress } from "../ui/data";
import { duration } from "../ui/format";
import { BlobText, CommandOutput, ending } from "../ui/output";
import { Card } from "../ui/Page";

export function Comparison({ candidates }: { candidates: Candidate[] }) {
  return (
    <div className="comparison">
      {candidates.map((candidate) => (
        <Card
          key={candidate.index}
          title={<span className="clip">{candidate.name}</span>}
          about={candidate.reason}
          actions={
            <>
              {candidate.score != null && <span className="muted">score {candidate.score}</span>}
              <Progress state={candidate.status} />
            </>
          }
        >
          {["pending", "running"].includes(candidate.status) ? (
            <p className="hint padded">Its diff and its logs appear when it finishes.</p>
          ) : (
            <Evidence candidate={candidate} />
          )}
        </Card>
      ))}
    </div>
  );
}

function Evidence({ candidate: { name, diff, omitted, command, judge } }: { candidate: Candidate }) {
  return (
    <>
      <div>
        <h3>Diff</h3>
        {diff?.size_bytes ? (
          <BlobText blob={diff} label={`Diff of ${name}`} isDiff />
        ) : (
          <p className="hint padded">{diff ? "It changed nothing." : "No diff was taken."}</p>
        )}
        {omitted.map((sentence) => (
          <p key={sentence} className="hint padded">
            {sentence}
          </p>
        ))}
      </div>
      {Object.entries({ Command: command, Judge: judge }).map(([title, result]) => (
        <div key={title}>
          <h3>
            {title}
            {result && (
              <span>
                {ending(result)} · {duration(result.duration)}
              </span>
            )}
          </h3>
          {result ? (
            <CommandOutput result={result} label={`${title} of ${name}`} />
          ) : (
            <p className="hint padded">It did not run.</p>
          )}
        </div>
      ))}
    </>
  );
}
