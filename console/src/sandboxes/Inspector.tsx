import { SquareTerminal, X } from "lucide-react";
import { Link } from "wouter";
import type { Sandbox, Snapshot } from "../api/types";
import { MemoryGlance } from "../memory/MemoryMap";
import { Ago, Badge, Copyable, Facts, Labels } from "../ui/data";
import { bytes, size } from "../ui/format";
import { Notice } from "../ui/states";
import { DeleteSnapshot, Restore, SandboxActions } from "./actions";
import type { Node } from "./lineage";
import { nameOf } from "./queries";

export const SandboxLink = ({ id }: { id: string }) => (
  <Link className="mono link" href={`/sandboxes/${id}`}>
    {id}
  </Link>
);

export function Inspector({ node: { id, sandbox, snapshot }, onClose }: { node: Node; onClose: () => void }) {
  return (
    <section className="card inspector" aria-label="Selection">
      <div className="row">
        <h2 className="clip">{sandbox ? nameOf(sandbox) : (snapshot.name ?? id)}</h2>
        {sandbox ? <Badge state={sandbox.state} /> : <Badge state="snapshot" tone="stored" />}
        <button className="button quiet icon push" aria-label="Close" onClick={onClose}>
          <X />
        </button>
      </div>
      {sandbox ? <OfSandbox sandbox={sandbox} /> : <OfSnapshot snapshot={snapshot} />}
    </section>
  );
}

function OfSandbox({ sandbox }: { sandbox: Sandbox }) {
  const id = sandbox.sandbox_id;
  return (
    <>
      {sandbox.state !== "destroyed" && (
        <div className="row">
          <Link className="button primary" href={`/sandboxes/${id}`}>
            <SquareTerminal />
            Open
          </Link>
          <SandboxActions sandbox={sandbox} compact />
        </div>
      )}
      {sandbox.reason && <Notice tone={sandbox.state === "failed" ? "bad" : "info"}>{sandbox.reason}</Notice>}
      {sandbox.state === "running" && <MemoryGlance id={id} />}
      <Facts
        facts={{
          Id: <Copyable text={id} what="id" />,
          "Forked from": sandbox.parent_id && <SandboxLink id={sandbox.parent_id} />,
          Machine: `${size(sandbox)} · ${sandbox.vmm}`,
          Labels: Object.keys(sandbox.labels).length > 0 && <Labels labels={sandbox.labels} />,
        }}
      />
    </>
  );
}

function OfSnapshot({ snapshot }: { snapshot: Snapshot }) {
  return (
    <>
      <div className="row">
        <Restore snapshotId={snapshot.snapshot_id} label="Restore" look="primary" />
        <DeleteSnapshot snapshot={snapshot} />
      </div>
      <Facts
        facts={{
          Id: <Copyable text={snapshot.snapshot_id} what="id" />,
          "Taken of": <SandboxLink id={snapshot.sandbox_id} />,
          Taken: <Ago at={snapshot.created_at} />,
          Template: snapshot.template,
          Machine: size(snapshot),
          "Added to store": bytes(snapshot.added_bytes),
        }}
      />
    </>
  );
}
