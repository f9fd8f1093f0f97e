import "./usage.css";
import { useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { answer, api, everyPage } from "../api/client";
import { SandboxLink } from "../sandboxes/Inspector";
import { Meter, Stat, Table } from "../ui/data";
import { bytes, figure, MIB } from "../ui/format";
import { Segmented, submitting } from "../ui/forms";
import { useParam } from "../ui/hooks";
import { Card, Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Chart } from "./Chart";
import { edgesOf, RANGES, REFRESH_MS, useSeries, type Range } from "./series";

const HOUR = 3600;
const MOST_GROUPS = 3000;
const QUOTAS = [
  ["sandboxes", "Sandboxes", figure],
  ["vcpus", "vCPUs", figure],
  ["memory_mib", "Memory", (mib: number) => bytes(mib * MIB)],
  ["stored_bytes", "Stored", bytes],
] as const;

export function UsagePage() {
  const [given, setRange] = useParam("range", "day");
  const range = (Object.hasOwn(RANGES, given) ? given : "day") as Range;
  const quota = useQuery({
    queryKey: ["quota"],
    queryFn: () => answer(api.GET("/v1/quota")),
    refetchInterval: REFRESH_MS,
  });
  return (
    <Page
      title="Usage"
      about="What this tenant holds now, and what it has used."
      actions={<Segmented label="Range" value={range} options={RANGES} onChange={setRange} />}
    >
      <Loaded query={quota}>
        {({ used, limits }) => (
          <div className="card stats">
            {QUOTAS.map(([name, label, format]) => {
              const limit = limits[name];
              return (
                <Stat key={name} label={label} value={format(used[name])}>
                  {limit == null ? (
                    "No quota"
                  ) : (
                    <>
                      <Meter label={label} value={used[name]} of={limit} />
                      of a quota of {format(limit)}
                    </>
                  )}
                </Stat>
              );
            })}
          </div>
        )}
      </Loaded>
      <Loaded query={useSeries(range)}>
        {(buckets) => (
          <div className="charts">
            <Chart title="Compute" resource="vCPU" buckets={buckets} valueOf={(each) => each.vcpu_seconds} />
            <Chart title="Memory" resource="GiB" buckets={buckets} valueOf={(each) => each.memory_gib_seconds} />
            <Chart title="Storage" resource="GiB" buckets={buckets} valueOf={(each) => each.stored_gib_seconds} />
          </div>
        )}
      </Loaded>
      <Breakdown range={range} />
    </Page>
  );
}

function Breakdown({ range }: { range: Range }) {
  const [label, setLabel] = useParam("label");
  const groups = useQuery({
    queryKey: ["usage-groups", range, label],
    queryFn: () => {
      const window = { from: edgesOf(range)[0]?.toISOString(), group_by: label ? `label:${label}` : "sandbox" };
      return everyPage(
        (page) => api.GET("/v1/usage", { params: { query: { ...window, ...page } } }),
        (page) => page.groups,
        MOST_GROUPS,
      );
    },
  });
  return (
    <Card
      title={label ? `By the label ${label}` : "By sandbox"}
      about={
        groups.data?.length === MOST_GROUPS &&
        `Only the first ${figure(MOST_GROUPS)}, in the order of their keys, are ranked.`
      }
      actions={
        <form className="row" onSubmit={submitting((values) => setLabel(values("label")))}>
          <input
            name="label"
            aria-label="A label's key"
            placeholder="A label's key, such as team"
            defaultValue={label}
          />
          <button className="button">Group</button>
        </form>
      }
    >
      <Loaded query={groups}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty icon={ChartColumn} title="Nothing was used in this time" />
          ) : (
            <Table
              rows={rows.toSorted((a, b) => b.vcpu_seconds - a.vcpu_seconds)}
              keyOf={(each) => JSON.stringify(each.key)}
              columns={{
                [label ? "Value" : "Sandbox"]: ({ key }) =>
                  key == null ? "(none)" : label ? <span className="strong">{key}</span> : <SandboxLink id={key} />,
                ">vCPU-hours": (each) => figure(each.vcpu_seconds / HOUR),
                ">Memory GiB-hours": (each) => figure(each.memory_gib_seconds / HOUR),
                ">Stored now": (each) => bytes(each.stored_bytes),
              }}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
