import { Copy } from "lucide-react";
import { useState, type ReactNode } from "react";
import { ago, figure, words } from "./format";
import { useNow } from "./hooks";
import { toast } from "./toasts";

const TONES = {
  good: ["running", "ready", "passed", "completed", "finished", "succeeded", "done", "active"],
  busy: ["creating", "starting", "pausing", "resuming", "draining"],
  bad: ["failed", "error", "lost", "unreachable"],
  warn: ["timed_out"],
};

export const toneOf = (state: string) =>
  Object.entries(TONES).find(([, states]) => states.includes(state))?.[0] ?? "idle";

export function Badge({ state, tone = toneOf(state) }: { state: string; tone?: string }) {
  return <span className={`badge ${tone}`}>{words(state)}</span>;
}

/** For work that ends, where running is not yet good news. */
export function Progress({ state }: { state: string }) {
  return <Badge state={state} tone={state === "running" ? "busy" : undefined} />;
}

export function Ago({ at }: { at: string }) {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {ago(at, useNow(20_000))}
    </time>
  );
}

export function Copyable({ text, what }: { text: string; what: string }) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      toast(`Copied the ${what}.`);
    } catch {
      toast(`The browser would not copy the ${what}. Select it instead.`, "bad");
    }
  };
  return (
    <span className="copyable">
      <span className="mono clip">{text}</span>
      <button
        type="button"
        className="button quiet icon small"
        aria-label={`Copy the ${what}`}
        onClick={() => void copy()}
      >
        <Copy />
      </button>
    </span>
  );
}

export function Labels({ labels }: { labels: Record<string, string> }) {
  return Object.entries(labels).map(([key, value]) => (
    <span key={key} className="chip">
      {key}={value}
    </span>
  ));
}

/** Leaves out what has no value. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => Boolean(value))
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Stat({ label, value, children }: { label: ReactNode; value: ReactNode; children?: ReactNode }) {
  return (
    <div className="stat">
      <span className="stat-label">{label}</span>
      <strong>{value}</strong>
      {children && <div className="hint">{children}</div>}
    </div>
  );
}

export function Meter({ label, value, of }: { label: string; value: number; of: number }) {
  const percent = of > 0 ? Math.min(100, Math.max(0, (100 * value) / of)) : 0;
  return (
    <div className="meter" role="meter" aria-label={label} aria-valuenow={Math.round(percent)}>
      <i style={{ width: `${percent}%` }} />
    </div>
  );
}

const ROWS_AT_ONCE = 200;

/** The start of a long list, and a button for more of it. */
export function useFirst<T>(items: T[]) {
  const [most, setMost] = useState(ROWS_AT_ONCE);
  const more = items.length > most && (
    <button className="button quiet more" onClick={() => setMost(most + ROWS_AT_ONCE)}>
      Show more ({figure(items.length - most)} left)
    </button>
  );
  return [items.slice(0, most), more] as const;
}

/** A column whose heading starts with ">" is set flush right, and the heading "Actions" is only spoken. */
type TableProps<T> = { rows: T[]; keyOf: (row: T) => string; columns: Record<string, (row: T) => ReactNode> };

export function Table<T>({ rows, keyOf, columns }: TableProps<T>) {
  const [shown, more] = useFirst(rows);
  const align = (heading: string) => (heading.startsWith(">") || heading === "Actions" ? "right" : undefined);
  return (
    <div className="table">
      <table>
        <thead>
          <tr>
            {Object.keys(columns).map((heading) => (
              <th key={heading} className={align(heading)}>
                <span className={heading === "Actions" ? "spoken" : undefined}>{heading.replace(">", "")}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={keyOf(row)}>
              {Object.entries(columns).map(([heading, cell]) => (
                <td key={heading} className={align(heading)}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}
