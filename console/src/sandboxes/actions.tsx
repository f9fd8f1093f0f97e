import { Camera, GitFork, Pause, Play, Trash2 } from "lucide-react";
import { useLocation } from "wouter";
import { api, byId, outcome } from "../api/client";
import type { Sandbox, Snapshot } from "../api/types";
import { Action, DialogAction } from "../ui/actions";
import { count } from "../ui/format";
import { Field, type Values } from "../ui/forms";
import { nameOf } from "./queries";

const copies = (values: Values) => ({ count: Number(values("count")), name: values("name") || undefined });

function Copies() {
  return (
    <div className="fields">
      <Field label="How many" name="count" type="number" min={1} max={1000} defaultValue={1} required />
      <Field label="Name" name="name" placeholder="Optional, for just one" />
    </div>
  );
}

/** Shows new sandboxes where they are in the tree. */
function useReveal() {
  const [, navigate] = useLocation();
  return ({ sandboxes }: { sandboxes: Sandbox[] }) => {
    navigate(`/sandboxes?selected=${sandboxes[0]?.sandbox_id}`);
    return `Made ${count(sandboxes.length, "sandbox", "sandboxes")}.`;
  };
}

export function Resume({ sandbox, look }: { sandbox: Sandbox; look?: string }) {
  const resume = async () => {
    await outcome(api.POST("/v1/sandboxes/{id}/resume", { ...byId(sandbox.sandbox_id), body: {} }));
    return `Resumed ${nameOf(sandbox)}.`;
  };
  return <Action label="Resume" icon={Play} look={look} run={resume} />;
}

export function SandboxActions({ sandbox, compact }: { sandbox: Sandbox; compact?: boolean }) {
  const reveal = useReveal();
  const target = byId(sandbox.sandbox_id);
  const name = nameOf(sandbox);
  const look = compact ? "icon" : "";
  const { state } = sandbox;
  const fork = async (values: Values) =>
    reveal(await outcome(api.POST("/v1/sandboxes/{id}/forks", { ...target, body: copies(values) })));
  const snapshot = async (values: Values) => {
    await outcome(api.POST("/v1/sandboxes/{id}/snapshots", { ...target, body: { name: values("name") || undefined } }));
    return `Took a snapshot of ${name}.`;
  };
  const pause = async () => {
    await outcome(api.POST("/v1/sandboxes/{id}/pause", target));
    return `Paused ${name}.`;
  };
  const destroy = async () => {
    await outcome(api.DELETE("/v1/sandboxes/{id}", target));
    return `Destroyed ${name}.`;
  };
  return (
    <>
      {(state === "running" || state === "paused") && (
        <>
          <DialogAction label="Fork" icon={GitFork} title={`Fork ${name}`} confirm="Fork" run={fork}>
            <p className="muted">
              Each fork has its memory, processes and disk, and shares every page until it writes.
            </p>
            <Copies />
          </DialogAction>
          <DialogAction
            label="Snapshot"
            icon={Camera}
            look={look}
            title={`Snapshot ${name}`}
            confirm="Take snapshot"
            run={snapshot}
          >
            <p className="muted">A snapshot is durable, and outlives the sandbox.</p>
            <Field label="Name" name="name" placeholder="Optional" />
          </DialogAction>
        </>
      )}
      {(state === "running" || state === "pausing") && <Action label="Pause" icon={Pause} look={look} run={pause} />}
      {(state === "paused" || state === "resuming") && <Resume sandbox={sandbox} look={look} />}
      {state !== "destroyed" && (
        <DialogAction
          label="Destroy"
          icon={Trash2}
          look={`danger ${look}`}
          title={`Destroy ${name}?`}
          confirm="Destroy"
          destructive
          run={destroy}
        >
          <p className="muted">Its memory and disk are gone for good. Its forks and snapshots stay.</p>
        </DialogAction>
      )}
    </>
  );
}

export function Restore({
  snapshotId,
  label,
  look,
  of,
}: {
  snapshotId: string;
  label: string;
  look?: string;
  of?: string;
}) {
  const reveal = useReveal();
  const restore = async (values: Values) =>
    reveal(await outcome(api.POST("/v1/snapshots/{id}/restores", { ...byId(snapshotId), body: copies(values) })));
  return (
    <DialogAction label={label} of={of} icon={GitFork} look={look} title={label} confirm="Start" run={restore}>
      <p className="muted">
        New sandboxes go on from the moment of this snapshot, with its memory, processes and disk.
      </p>
      <Copies />
    </DialogAction>
  );
}

export function DeleteSnapshot({ snapshot }: { snapshot: Snapshot }) {
  const remove = async () => {
    await outcome(api.DELETE("/v1/snapshots/{id}", byId(snapshot.snapshot_id)));
    return "Deleted the snapshot.";
  };
  return (
    <DialogAction
      label="Delete"
      icon={Trash2}
      look="danger"
      title={`Delete ${snapshot.name ?? snapshot.snapshot_id}?`}
      confirm="Delete"
      destructive
      run={remove}
    >
      <p className="muted">It can no longer be restored. Sandboxes that were made from it stay.</p>
    </DialogAction>
  );
}
