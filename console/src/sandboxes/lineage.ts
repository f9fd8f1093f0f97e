import type { Sandbox, Snapshot } from "../api/types";

export type Inventory = { sandboxes: Sandbox[]; snapshots: Snapshot[]; ancestors: Sandbox[] };

export type Node = { id: string; createdAt: string } & (
  { sandbox: Sandbox; snapshot?: undefined } | { snapshot: Snapshot; sandbox?: undefined }
);

export type Row = {
  node: Node;
  parentId?: string;
  /** From 0. */
  depth: number;
  /** For each level that is drawn, whether a line runs on below this row. The last is the row's own. */
  lines: boolean[];
  position: number;
  siblings: number;
  children: number;
  expanded: boolean;
  /** False for an ancestor that is only shown for the sake of a match. */
  matches: boolean;
};

/** A deeper row is indented no further, so that a chain of any length stays readable. */
export const MOST_LEVELS = 10;

const ofSandbox = (sandbox: Sandbox): Node => ({ id: sandbox.sandbox_id, createdAt: sandbox.created_at, sandbox });
const ofSnapshot = (snapshot: Snapshot): Node => ({
  id: snapshot.snapshot_id,
  createdAt: snapshot.created_at,
  snapshot,
});

/** Oldest first. */
export function nodesOf({ sandboxes, snapshots, ancestors }: Inventory): Map<string, Node> {
  const nodes = [...ancestors.map(ofSandbox), ...sandboxes.map(ofSandbox), ...snapshots.map(ofSnapshot)];
  const times = new Map(nodes.map((node) => [node, Date.parse(node.createdAt)]));
  return new Map(nodes.sort((a, b) => times.get(a)! - times.get(b)!).map((node) => [node.id, node]));
}

/** Every word must be in the id, the name, the template or a label. */
export function matcher(search: string, state: string) {
  const terms = search.toLowerCase().split(/\s+/).filter(Boolean);
  return ({ id, sandbox, snapshot }: Node) => {
    if (state && sandbox?.state !== state) return false;
    if (terms.length === 0) return true;
    const { name, template } = sandbox ?? snapshot;
    const labels = Object.entries(sandbox?.labels ?? {}).map(([key, value]) => `${key}=${value}`);
    const text = [id, name, template, ...labels].join(" ").toLowerCase();
    return terms.every((term) => text.includes(term));
  };
}

/** Live sandboxes alone, the newest first. */
export function listRows(nodes: Map<string, Node>, matches: (node: Node) => boolean): Row[] {
  const shown = [...nodes.values()].filter(
    (node) => node.sandbox && node.sandbox.state !== "destroyed" && matches(node),
  );
  const flat = { depth: 0, lines: [], siblings: shown.length, children: 0, expanded: false, matches: true };
  return shown.reverse().map((node, index) => ({ ...flat, node, position: index + 1 }));
}

/**
 * A node's parent is always an earlier node, so there is no cycle. That also passes over `snapshot_id` where it names
 * a snapshot that the sandbox was rolled back to, rather than made from.
 */
function parentsOf(nodes: Map<string, Node>) {
  const parents = new Map<string, string | undefined>();
  for (const { id, sandbox, snapshot } of nodes.values()) {
    const candidates = sandbox ? [sandbox.parent_id, sandbox.snapshot_id] : [snapshot.sandbox_id];
    parents.set(id, candidates.find((each) => each && parents.has(each)) ?? undefined);
  }
  return parents;
}

/** The visible rows, from the top: the newest family first, and within a family the oldest child first. */
export function treeRows(
  nodes: Map<string, Node>,
  matches: (node: Node) => boolean,
  collapsed: ReadonlySet<string>,
): Row[] {
  const parents = parentsOf(nodes);
  const matched = new Set([...nodes.values()].filter(matches).map((node) => node.id));
  const shown = new Set<string>();
  for (let id of matched as Set<string | undefined>) {
    for (; id && !shown.has(id); id = parents.get(id)) shown.add(id);
  }
  const children = new Map<string | undefined, Node[]>();
  for (const node of nodes.values()) {
    if (shown.has(node.id)) {
      const parentId = parents.get(node.id);
      children
        .set(parentId, children.get(parentId) ?? [])
        .get(parentId)!
        .push(node);
    }
  }
  children.get(undefined)?.reverse();

  const rowsUnder = (parent?: Row): Row[] =>
    (children.get(parent?.node.id) ?? []).map((node, index, { length }) => ({
      node,
      parentId: parent?.node.id,
      depth: parent ? parent.depth + 1 : 0,
      lines: parent ? [...parent.lines.slice(0, MOST_LEVELS - 1), index < length - 1] : [],
      position: index + 1,
      siblings: length,
      children: children.get(node.id)?.length ?? 0,
      expanded: children.has(node.id) && !collapsed.has(node.id),
      matches: matched.has(node.id),
    }));

  // No recursion: a chain may be thousands deep.
  const rows: Row[] = [];
  const stack = rowsUnder().reverse();
  for (let row = stack.pop(); row; row = stack.pop()) {
    rows.push(row);
    if (row.expanded) stack.push(...rowsUnder(row).reverse());
  }
  return rows;
}
