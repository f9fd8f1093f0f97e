import {
  Camera,
  Check,
  ChevronDown,
  ChevronRight,
  Ellipsis,
  Flag,
  LoaderCircle,
  Play,
  RotateCcw,
  X,
  type LucideIcon,
} from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Run, Schemas } from "../api/types";
import { Restore } from "../sandboxes/actions";
import { Ago, useFirst } from "../ui/data";
import { commandLine, count, duration } from "../ui/format";
import { CommandOutput, ending } from "../ui/output";

type Step = Schemas["Step"];
type Recovery = Schemas["Recovery"];

function Entry({ icon: Icon, tone, children }: { icon: LucideIcon; tone: string; children: ReactNode }) {
  return (
    <li>
      <span className={`marker ${tone}`}>
        <Icon className={Icon === LoaderCircle ? "spin" : undefined} />
      </span>
      <div className="entry-body">{children}</div>
    </li>
  );
}

export function Timeline({ run, steps, recoveries }: { run: Run; steps: Step[]; recoveries: Recovery[] }) {
  const [shown, more] = useFirst(steps);
  const lossesAfter = (done: number) =>
    recoveries
      .filter((each) => each.steps_before === done)
      .map((each) => <Loss key={`loss ${each.sequence}`} recovery={each} steps={steps} />);
  return (
    <>
      <ol className="timeline">
        <Entry icon={Play} tone="idle">
          <div className="row">
            <span className="strong">Started</span>
            <span className="muted">
              <Ago at={run.created_at} />
            </span>
          </div>
        </Entry>
        {lossesAfter(0)}
        {shown.flatMap((step) => [<StepEntry key={step.index} step={step} />, ...lossesAfter(step.index + 1)])}
        {!more && (
          <Entry icon={run.finished_at ? Flag : Ellipsis} tone="idle">
            <div className="row">
              <span className={run.finished_at ? "strong capital" : "muted"}>
                {run.finished_at ? run.state : "Open for more steps"}
              </span>
              {run.finished_at && (
                <span className="muted">
                  <Ago at={run.finished_at} />
                </span>
              )}
              {run.finished_at && run.snapshot_id && <Checkpoint snapshotId={run.snapshot_id} of="at the end" />}
            </div>
          </Entry>
        )}
      </ol>
      {more}
    </>
  );
}

function Checkpoint({ snapshotId, of }: { snapshotId: string; of: string }) {
  return (
    <span className="row push">
      <span className="checkpoint" title={snapshotId}>
        <Camera />
        Checkpoint
      </span>
      <Restore snapshotId={snapshotId} label="Fork from here" of={of} look="small" />
    </span>
  );
}

function StepEntry({ step }: { step: Step }) {
  const [open, setOpen] = useState(false);
  const { result, state } = step;
  const [icon, tone] =
    result?.exit_code === 0
      ? [Check, "good"]
      : result || state === "error"
        ? [X, "bad"]
        : state === "running"
          ? [LoaderCircle, "busy"]
          : [Ellipsis, "idle"];
  const Chevron = open ? ChevronDown : ChevronRight;
  return (
    <Entry icon={icon} tone={tone}>
      <div className="row">
        <button className="entry" aria-expanded={open} onClick={() => setOpen(!open)}>
          <span className="strong clip">{step.key}</span>
          <Chevron />
        </button>
        <span className="muted nowrap">
          {result ? `${ending(result)} · ${duration(result.duration)}` : state}
          {step.attempts > 1 && ` · ${count(step.attempts, "attempt")}`}
        </span>
        {step.snapshot_id && <Checkpoint snapshotId={step.snapshot_id} of={`after ${step.key}`} />}
      </div>
      <p className={open ? "mono muted whole" : "mono muted clip"}>{commandLine(step.command)}</p>
      {step.error && <p className="problem">{step.error.detail}</p>}
      {open && result && (
        <div className="step-output">
          <CommandOutput result={result} label={step.key} />
        </div>
      )}
    </Entry>
  );
}

function Loss({
  recovery: { lost_at, reason, steps_restored: restored },
  steps,
}: {
  recovery: Recovery;
  steps: Step[];
}) {
  const checkpoint = restored
    ? `the checkpoint after ${steps[restored - 1]?.key ?? `step ${restored}`}`
    : "its first checkpoint";
  return (
    <Entry icon={RotateCcw} tone="warn">
      <div className="row">
        <span className="strong clip">
          {restored == null ? "Lost its VM" : `Lost its VM, and recovered from ${checkpoint}`}
        </span>
        <span className="muted nowrap">
          <Ago at={lost_at} />
        </span>
      </div>
      <p className="muted">{reason}</p>
    </Entry>
  );
}
