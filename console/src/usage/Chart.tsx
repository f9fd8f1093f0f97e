import { useState } from "react";
import { figure } from "../ui/format";
import type { Bucket } from "./series";

type Props = { title: string; resource: string; buckets: Bucket[]; valueOf: (figures: Bucket["figures"]) => number };

/** The next 1, 2 or 5 times a power of ten. */
function roundUp(value: number) {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

const PERIODS = [
  ["hours", 3600],
  ["minutes", 60],
  ["seconds", 1],
] as const;

/** `valueOf` gives so many of `resource` times seconds. */
export function Chart({ title, resource, buckets, valueOf }: Props) {
  const [pointed, point] = useState<number>();
  const seconds = buckets.map((bucket) => valueOf(bucket.figures));
  const [period, length] = PERIODS.find(([, each]) => Math.max(...seconds) >= each) ?? PERIODS[2];
  const unit = `${resource}-${period}`;
  const values = seconds.map((value) => value / length);
  const top = roundUp(Math.max(...values));
  const shown = pointed === undefined ? values.reduce((sum, each) => sum + each, 0) : (values[pointed] ?? 0);
  return (
    <section className="card chart">
      <div className="stat">
        <h2 className="stat-label">
          {title}
          {pointed !== undefined && ` · ${buckets[pointed]?.label}`}
        </h2>
        <strong>
          {figure(shown)} <small>{unit}</small>
        </strong>
      </div>
      <div className="plot">
        <div className="y-axis" aria-hidden>
          {[top, top / 2, 0].map((tick) => (
            <span key={tick}>{figure(tick)}</span>
          ))}
        </div>
        <ol className="bars" onPointerLeave={() => point(undefined)}>
          {values.map((value, index) => (
            <li key={index} onPointerEnter={() => point(index)}>
              <span className="spoken">
                {buckets[index]?.label}: {figure(value)} {unit}
              </span>
              {value > 0 && <i style={{ height: `${(100 * value) / top}%` }} />}
            </li>
          ))}
        </ol>
        <div className="x-axis" aria-hidden>
          {[0, Math.floor(buckets.length / 2), buckets.length - 1].map((index) => (
            <span key={index}>{buckets[index]?.label}</span>
          ))}
        </div>
      </div>
    </section>
  );
}
