import { useVirtualizer } from "@tanstack/react-virtual";
import { Camera, ChevronDown, ChevronRight } from "lucide-react";
import { useEffect, useRef, useState, type KeyboardEvent } from "react";
import { Ago, Badge, Labels, toneOf } from "../ui/data";
import { bytes, figure, size } from "../ui/format";
import { MOST_LEVELS, type Node, type Row } from "./lineage";
import { nameOf } from "./queries";

const ROW_PIXELS = 40;
/** A key that is held down moves the mark, and only where it stops is selected. */
const SETTLE_MS = 120;

type Props = {
  rows: Row[];
  isTree: boolean;
  selected: string;
  onSelect: (id: string) => void;
  onOpen: (node: Node) => void;
  onToggle: (id: string) => void;
};

/** The list and the tree. Only the rows in sight exist, so their number costs nothing. */
export function Rows({ rows, isTree, selected, onSelect, onOpen, onToggle }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [moving, setMoving] = useState<string>();
  const settling = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(settling.current), []);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PIXELS,
    overscan: 8,
  });
  const marked = moving ?? selected;
  const index = rows.findIndex((row) => row.node.id === marked);
  const isListed = index >= 0;
  // Not when its index changes: rows that come and go must not move what the user has scrolled to.
  // eslint-disable-next-line react-hooks/exhaustive-deps
  useEffect(() => void (isListed && virtual.scrollToIndex(index)), [marked, isListed, isTree]);

  const moveTo = (id: string | undefined) => {
    if (id) {
      setMoving(id);
      clearTimeout(settling.current);
      settling.current = window.setTimeout(() => {
        onSelect(id);
        setMoving(undefined);
      }, SETTLE_MS);
    }
  };
  const goTo = (target: number) => moveTo(rows[Math.max(0, Math.min(rows.length - 1, target))]?.node.id);
  const onKeyDown = (event: KeyboardEvent) => {
    const row = rows[index];
    const keys: Record<string, () => void> = {
      ArrowDown: () => goTo(index + 1),
      ArrowUp: () => goTo(index - 1),
      PageDown: () => goTo(index + 15),
      PageUp: () => goTo(index - 15),
      Home: () => goTo(0),
      End: () => goTo(rows.length),
      ArrowRight: () => row?.children && (row.expanded ? goTo(index + 1) : onToggle(marked)),
      ArrowLeft: () => (row?.expanded ? onToggle(marked) : moveTo(row?.parentId)),
      Enter: () => row && onOpen(row.node),
    };
    if (keys[event.key] && !event.altKey && !event.metaKey) {
      event.preventDefault();
      keys[event.key]?.();
    }
  };

  const items = virtual.getVirtualItems();
  return (
    <div className="rows">
      <div className="rows-head columns" aria-hidden>
        <span>Name</span>
        <span>State</span>
        <span>Template</span>
        <span className="wide">Size</span>
        <span className="right">Created</span>
      </div>
      <div
        ref={scroller}
        className="rows-body"
        tabIndex={0}
        role={isTree ? "tree" : "listbox"}
        aria-label={isTree ? "Lineage" : "Sandboxes"}
        aria-activedescendant={items.some((item) => item.index === index) ? `row-${marked}` : undefined}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: virtual.getTotalSize() }} role="none">
          {items.map((item) => {
            const row = rows[item.index]!;
            const { id } = row.node;
            return (
              <div
                key={id}
                id={`row-${id}`}
                className={`node columns ${row.matches && row.node.sandbox?.state !== "destroyed" ? "" : "faded"}`}
                style={{ top: item.start, height: ROW_PIXELS }}
                role={isTree ? "treeitem" : "option"}
                aria-selected={id === marked}
                aria-level={isTree ? row.depth + 1 : undefined}
                aria-posinset={row.position}
                aria-setsize={row.siblings}
                aria-expanded={row.children ? row.expanded : undefined}
                onClick={() => onSelect(id)}
                onDoubleClick={() => onOpen(row.node)}
              >
                <Cells row={row} onToggle={() => onToggle(id)} />
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}

function Cells({ row, onToggle }: { row: Row; onToggle: () => void }) {
  const { sandbox, snapshot, id, createdAt } = row.node;
  const name = sandbox ? nameOf(sandbox) : (snapshot.name ?? id);
  const Chevron = row.expanded ? ChevronDown : ChevronRight;
  return (
    <>
      <span className="node-name">
        {row.lines.map((runsOn, level) => (
          <i
            key={level}
            className={`branch ${runsOn ? "runs-on" : ""} ${level === row.lines.length - 1 ? "elbow" : ""}`}
          />
        ))}
        <span className={`knot ${row.expanded ? "stem" : ""}`}>
          {sandbox ? <i className={`bud ${toneOf(sandbox.state)} ${sandbox.state}`} /> : <Camera />}
        </span>
        <span className={name === id ? "mono clip" : "strong clip"}>{name}</span>
        {row.depth > MOST_LEVELS && <span className="chip">depth {row.depth}</span>}
        {row.children > 0 && (
          <span
            className="toggle"
            aria-hidden
            onDoubleClick={(event) => event.stopPropagation()}
            onClick={(event) => {
              event.stopPropagation();
              onToggle();
            }}
          >
            {figure(row.children)}
            <Chevron />
          </span>
        )}
        <span className="node-labels wide">{sandbox && <Labels labels={sandbox.labels} />}</span>
      </span>
      <span>{sandbox ? <Badge state={sandbox.state} /> : <Badge state="snapshot" tone="stored" />}</span>
      <span className="muted clip">{(sandbox ?? snapshot).template}</span>
      <span className="muted clip wide">{sandbox ? size(sandbox) : `+${bytes(snapshot.added_bytes)} stored`}</span>
      <span className="muted right">
        <Ago at={createdAt} />
      </span>
    </>
  );
}
