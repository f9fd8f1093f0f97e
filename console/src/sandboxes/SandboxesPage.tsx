import "./sandboxes.css";
import { Boxes, Search, SearchX } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { useLocation } from "wouter";
import { MOST_ITEMS } from "../api/client";
import { count, figure } from "../ui/format";
import { Segmented } from "../ui/forms";
import { useParam } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Empty, Loaded, Notice } from "../ui/states";
import { CreateSandbox } from "./CreateSandbox";
import { Inspector } from "./Inspector";
import { listRows, matcher, nodesOf, treeRows, type Inventory } from "./lineage";
import { useInventory } from "./queries";
import { Rows } from "./Rows";

export function SandboxesPage() {
  const inventory = useInventory();
  const { sandboxes, snapshots } = inventory.data ?? {};
  const running = sandboxes?.filter((each) => each.state === "running").length ?? 0;
  const about =
    sandboxes && snapshots
      ? `${count(sandboxes.length, "sandbox", "sandboxes")} · ${figure(running)} running · ${count(snapshots.length, "snapshot")}`
      : "Loading…";
  return (
    <Page title="Sandboxes" about={about} actions={<CreateSandbox />} fills>
      <Loaded query={inventory}>
        {(data) =>
          data.sandboxes.length + data.snapshots.length > 0 ? (
            <Browser inventory={data} />
          ) : (
            <div className="card">
              <Empty icon={Boxes} title="No sandboxes yet">
                <p>A sandbox is a microVM that can fork mid-task. Make one with the button above, or from Python:</p>
                <pre className="snippet">
                  {'from ramet import Ramet\n\nsandbox = Ramet().sandbox("python")\nchildren = sandbox.fork(4)'}
                </pre>
              </Empty>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Browser({ inventory }: { inventory: Inventory }) {
  const [, navigate] = useLocation();
  const [view, setView] = useParam("view", "tree");
  const [search, setSearch] = useParam("q");
  const [state, setState] = useParam("state");
  const [selected, select] = useParam("selected");
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const searchBox = useSlashKey();
  const isTree = view !== "list";
  const nodes = useMemo(() => nodesOf(inventory), [inventory]);
  const rows = useMemo(
    () => (isTree ? treeRows(nodes, matcher(search, state), collapsed) : listRows(nodes, matcher(search, state))),
    [nodes, isTree, search, state, collapsed],
  );
  const toggle = (id: string) => {
    const next = new Set(collapsed);
    setCollapsed(next.delete(id) ? next : next.add(id));
  };
  const filter = (set: (value: string) => void, value: string) => {
    setCollapsed(new Set());
    set(value);
  };
  const inspected = nodes.get(selected);

  return (
    <>
      <div className="row wrap">
        <label className="search">
          <Search />
          <input
            ref={searchBox}
            type="search"
            aria-label="Search"
            placeholder="Search by name, id, template or label"
            value={search}
            onChange={(event) => filter(setSearch, event.target.value)}
          />
          <kbd aria-hidden>/</kbd>
        </label>
        <select aria-label="State" value={state} onChange={(event) => filter(setState, event.target.value)}>
          <option value="">Any state</option>
          {["running", "paused", "creating", "failed"].map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
        <Segmented
          label="View"
          value={isTree ? "tree" : "list"}
          options={{ tree: "Tree", list: "List" }}
          onChange={setView}
        />
      </div>
      {Math.max(inventory.sandboxes.length, inventory.snapshots.length) >= MOST_ITEMS && (
        <Notice tone="info">Only the oldest {figure(MOST_ITEMS)} sandboxes and snapshots are shown.</Notice>
      )}
      <div className="browser">
        <div className="card">
          {rows.length === 0 ? (
            <Empty icon={SearchX} title="No sandbox matches">
              <button className="button" onClick={() => navigate("/sandboxes", { replace: true })}>
                Show everything
              </button>
            </Empty>
          ) : (
            <Rows
              rows={rows}
              isTree={isTree}
              selected={selected}
              onSelect={select}
              onToggle={toggle}
              onOpen={({ sandbox, id }) => sandbox && navigate(`/sandboxes/${id}`)}
            />
          )}
        </div>
        {inspected && <Inspector key={inspected.id} node={inspected} onClose={() => select("")} />}
      </div>
    </>
  );
}

function useSlashKey() {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key === "/" && !(event.target as Element).closest("input, textarea, select, dialog")) {
        event.preventDefault();
        input.current?.focus();
      }
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return input;
}
