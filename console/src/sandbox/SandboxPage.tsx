import "./sandbox.css";
import { CircleOff, Hourglass, Network as NetworkIcon, Pause } from "lucide-react";
import { lazy, Suspense, type ComponentType } from "react";
import { Link } from "wouter";
import type { Sandbox } from "../api/types";
import { MemoryTab } from "../memory/MemoryMap";
import { Resume, SandboxActions } from "../sandboxes/actions";
import { SandboxLink } from "../sandboxes/Inspector";
import { nameOf, useSandbox } from "../sandboxes/queries";
import { Badge, Copyable, Labels } from "../ui/data";
import { size } from "../ui/format";
import { Page } from "../ui/Page";
import { Empty, Loaded, Loading } from "../ui/states";
import { Files } from "./Files";
import { Network } from "./Network";
import { Previews } from "./Previews";
import { Processes } from "./Processes";

type Tab = { label: string; view: ComponentType<{ sandbox: Sandbox }>; worksPaused?: boolean };

// xterm.js is as large as all the rest.
const TERMINAL: Tab = { label: "Terminal", view: lazy(() => import("../terminal/TerminalTab")) };
const TABS = new Map<string, Tab>([
  ["terminal", TERMINAL],
  ["files", { label: "Files", view: Files }],
  ["processes", { label: "Processes", view: Processes }],
  ["previews", { label: "Previews", view: Previews, worksPaused: true }],
  ["network", { label: "Network", view: Network, worksPaused: true }],
  ["memory", { label: "Memory", view: MemoryTab }],
]);

export function SandboxPage({ id, tab = "" }: { id: string; tab?: string }) {
  const query = useSandbox(id);
  const sandbox = query.data;
  const current = TABS.get(tab) ?? TERMINAL;
  return (
    <Page
      title={sandbox ? nameOf(sandbox) : id}
      parent={["Sandboxes", "/sandboxes"]}
      fills={current === TERMINAL}
      badge={sandbox && <Badge state={sandbox.state} />}
      about={
        sandbox && (
          <>
            <Copyable text={sandbox.sandbox_id} what="id" />
            <span>
              {sandbox.template} · {size(sandbox)} · {sandbox.vmm}
            </span>
            {sandbox.parent_id && (
              <span>
                forked from <SandboxLink id={sandbox.parent_id} />
              </span>
            )}
            <Labels labels={sandbox.labels} />
          </>
        )
      }
      actions={
        sandbox && (
          <>
            <Link className="button quiet" href={`/sandboxes?selected=${sandbox.sandbox_id}`}>
              <NetworkIcon />
              Lineage
            </Link>
            <SandboxActions sandbox={sandbox} />
          </>
        )
      }
    >
      <Loaded query={query}>
        {(sandbox) => (
          <>
            <nav className="tabs" aria-label="Sandbox">
              {[...TABS].map(([name, each]) => (
                <Link key={name} href={`/sandboxes/${id}/${name}`} aria-current={each === current ? "page" : undefined}>
                  {each.label}
                </Link>
              ))}
            </nav>
            {/* A state that is remembered may be out of date, and a terminal could wake a sandbox that has paused since. */}
            {!query.isFetchedAfterMount ? (
              <Loading />
            ) : sandbox.state === "running" || (sandbox.state === "paused" && current.worksPaused) ? (
              <Suspense fallback={<Loading />}>
                <current.view key={sandbox.sandbox_id} sandbox={sandbox} />
              </Suspense>
            ) : (
              <div className="card">
                <NotRunning sandbox={sandbox} />
              </div>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function NotRunning({ sandbox }: { sandbox: Sandbox }) {
  switch (sandbox.state) {
    case "paused":
      return (
        <Empty icon={Pause} title="This sandbox is paused">
          <p>It is stored and takes no memory. Its processes go on where they were when it resumes.</p>
          <Resume sandbox={sandbox} look="primary" />
        </Empty>
      );
    case "failed":
    case "destroyed":
      return (
        <Empty
          icon={CircleOff}
          title={sandbox.state === "failed" ? "This sandbox has failed" : "This sandbox was destroyed"}
        >
          {sandbox.reason && <p>{sandbox.reason}</p>}
          <p>Its forks and snapshots are not affected.</p>
        </Empty>
      );
    default:
      return <Empty icon={Hourglass} title={`This sandbox is ${sandbox.state}…`} />;
  }
}
