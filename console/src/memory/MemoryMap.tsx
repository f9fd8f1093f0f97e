import "./memory.css";
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState, type PointerEvent } from "react";
import { answer, api } from "../api/client";
import type { Sandbox, Schemas } from "../api/types";
import { Stat } from "../ui/data";
import { bytes, count } from "../ui/format";
import { Card } from "../ui/Page";
import { Loaded } from "../ui/states";

type Pages = Schemas["MemoryMap"];

const PITCH = 10;
const SIDE = 8;

function useMemoryMap(id: string, maxCells: number) {
  const params = { path: { id }, query: { max_cells: maxCells } };
  return useQuery({
    queryKey: ["memory-map", id, maxCells],
    queryFn: () => answer(api.GET("/v1/sandboxes/{id}/memory-map", { params })),
    refetchInterval: 1000,
  });
}

function totalsOf(map: Pages) {
  const total = (counts: number[]) => counts.reduce((sum, each) => sum + each, 0) * map.page_bytes;
  const [shared, written, spilled] = [total(map.shared_pages), total(map.private_pages), total(map.absent_pages)];
  return { shared, written, spilled, untouched: map.page_count * map.page_bytes - shared - written - spilled };
}

/** One path for each state, however many cells there are. A cell fills from the bottom, by its share of each. */
function pathsOf(map: Pages, columns: number) {
  const paths = { untouched: "", spilled: "", shared: "", written: "" };
  map.shared_pages.forEach((shared, cell) => {
    const [x, y] = [(cell % columns) * PITCH + 1, Math.floor(cell / columns) * PITCH + 1];
    const [written, spilled] = [map.private_pages[cell] ?? 0, map.absent_pages[cell] ?? 0];
    // A single page must still be seen.
    const height = (pages: number) => (pages ? Math.max(1.5, (SIDE * pages) / map.pages_per_cell) : 0);
    const fill = (rise: number) => `M${x} ${y + SIDE}h${SIDE}v${-Math.min(SIDE, rise)}h${-SIDE}z`;
    if (shared) paths.shared += `M${x + 0.5} ${y + 0.5}h${SIDE - 1}v${SIDE - 1}h${1 - SIDE}z`;
    else paths.untouched += fill(SIDE);
    if (spilled) paths.spilled += fill(height(spilled) + height(written));
    if (written) paths.written += fill(height(written));
  });
  return paths;
}

function Grid({ map, columns, onPoint }: { map: Pages; columns: number; onPoint?: (cell?: number) => void }) {
  const paths = useMemo(() => pathsOf(map, columns), [map, columns]);
  const { shared, written, spilled } = totalsOf(map);
  const point = ({ currentTarget, clientX, clientY }: PointerEvent) => {
    const { left, top, width } = currentTarget.getBoundingClientRect();
    const at = (offset: number) => Math.floor((offset * columns) / width);
    const cell = at(clientY - top) * columns + at(clientX - left);
    onPoint?.(cell in map.shared_pages ? cell : undefined);
  };
  return (
    <svg
      className="memory-grid"
      role="img"
      viewBox={`0 0 ${columns * PITCH} ${Math.ceil(map.shared_pages.length / columns) * PITCH}`}
      aria-label={`Memory map: ${bytes(shared)} shared, ${bytes(written)} written, ${bytes(spilled)} spilled`}
      onPointerMove={point}
      onPointerLeave={() => onPoint?.()}
    >
      {Object.entries(paths).map(([state, path]) => (
        <path key={state} className={state} d={path} />
      ))}
    </svg>
  );
}

const Key = ({ state }: { state: string }) => (
  <span className="memory-key">
    <i className={state.toLowerCase()} />
    {state}
  </span>
);

export function MemoryGlance({ id }: { id: string }) {
  return (
    <Loaded query={useMemoryMap(id, 1024)}>
      {(map) => {
        const { shared, written, spilled } = totalsOf(map);
        return (
          <div className="memory-glance">
            <Grid map={map} columns={32} />
            <div className="row spread">
              <Stat label={<Key state="Shared" />} value={bytes(shared)} />
              <Stat label={<Key state="Written" />} value={bytes(written)} />
              <Stat label={<Key state="Spilled" />} value={bytes(spilled)} />
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}

function describe(map: Pages, cell?: number) {
  const cellBytes = map.pages_per_cell * map.page_bytes;
  return cell === undefined
    ? `Live from the pager, in the order of guest memory. A cell is ${bytes(cellBytes)}, or ${count(map.pages_per_cell, "page")}.`
    : `At 0x${(cell * cellBytes).toString(16).padStart(8, "0")}: ${map.shared_pages[cell]} pages shared, ` +
        `${map.private_pages[cell]} written, ${map.absent_pages[cell]} spilled.`;
}

export function MemoryTab({ sandbox }: { sandbox: Sandbox }) {
  const [cell, setCell] = useState<number>();
  return (
    <Loaded query={useMemoryMap(sandbox.sandbox_id, 2048)}>
      {(map) => {
        const { shared, written, spilled, untouched } = totalsOf(map);
        return (
          <>
            <div className="card stats">
              <Stat label={<Key state="Shared" />} value={bytes(shared)}>
                One copy for all relatives
              </Stat>
              <Stat label={<Key state="Written" />} value={bytes(written)}>
                Since the last fork or snapshot
              </Stat>
              <Stat label={<Key state="Spilled" />} value={bytes(spilled)}>
                On disk until it is touched
              </Stat>
              <Stat label={<Key state="Untouched" />} value={bytes(untouched)}>
                Costs the host nothing
              </Stat>
            </div>
            <Card title="Memory map" about={describe(map, cell)}>
              <div className="padded">
                <Grid map={map} columns={80} onPoint={setCell} />
              </div>
            </Card>
          </>
        );
      }}
    </Loaded>
  );
}
