import { useQuery } from "@tanstack/react-query";
import { useLayoutEffect, useRef, type ReactNode } from "react";
import { MOST_TEXT_BYTES, readBlob } from "../api/text";
import type { Schemas } from "../api/types";
import { bytes, plain } from "./format";
import { Loaded } from "./states";

/** With `follows` it stays at its end as it grows, unless the reader has scrolled away. */
export function Code({ label, follows, children }: { label: string; follows?: boolean; children: ReactNode }) {
  const element = useRef<HTMLPreElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (follows && atEnd.current) {
      element.current?.scrollTo({ top: element.current.scrollHeight });
    }
  });
  return (
    <pre
      ref={element}
      className="code"
      tabIndex={0}
      role="group"
      aria-label={label}
      onScroll={({ currentTarget: pre }) => (atEnd.current = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 24)}
    >
      {children}
    </pre>
  );
}

export const Cut = () => <p className="hint padded">Only the first {bytes(MOST_TEXT_BYTES)} are shown.</p>;

const MOST_COLOURED_LINES = 5000;

function classOf(line: string) {
  if (/^(diff |index |--- |\+\+\+ )/.test(line)) return "meta";
  return { "+": "added", "-": "removed", "@": "hunk" }[line.charAt(0)] ?? "";
}

function Diff({ patch }: { patch: string }) {
  const lines = patch
    .replace(/\n$/, "")
    .split("\n")
    .filter((line) => !line.startsWith("index "));
  return (
    <span className="diff">
      {lines.slice(0, MOST_COLOURED_LINES).map((line, index) => (
        <span key={index} className={classOf(line)}>{`${line}\n`}</span>
      ))}
      <span>{lines.slice(MOST_COLOURED_LINES).join("\n")}</span>
    </span>
  );
}

export function BlobText({ blob, label, isDiff }: { blob: Schemas["Blob"]; label: string; isDiff?: boolean }) {
  const content = useQuery({ queryKey: ["blob", blob], queryFn: () => readBlob(blob), staleTime: "static" });
  return (
    <Loaded query={content}>
      {({ text, cut }) => (
        <>
          <Code label={label}>{isDiff ? <Diff patch={text} /> : plain(text)}</Code>
          {cut && <Cut />}
        </>
      )}
    </Loaded>
  );
}

export function CommandOutput({ result, label }: { result: Schemas["CommandResult"]; label: string }) {
  const streams = (["stdout", "stderr"] as const).filter((stream) => result[stream].size_bytes > 0);
  return (
    <>
      {streams.map((stream) => (
        <div key={stream} className={stream}>
          <BlobText blob={result[stream]} label={`${label}: ${stream}`} />
        </div>
      ))}
      {streams.length === 0 && <p className="hint padded">No output.</p>}
      {result.truncated && <p className="hint padded">The middle of this output was dropped.</p>}
    </>
  );
}

export const ending = (result: Schemas["CommandResult"]) =>
  result.timed_out ? "timed out" : result.out_of_memory ? "out of memory" : `exit ${result.exit_code}`;
