import { useQuery } from "@tanstack/react-query";
import { LogOut, Server, Undo2 } from "lucide-react";
import { answer, api } from "../api/client";
import { LIVE_MS } from "../api/queries";
import type { Schemas } from "../api/types";
import { Action, DialogAction } from "../ui/actions";
import { Badge, Meter, Stat } from "../ui/data";
import { bytes, figure } from "../ui/format";
import { Card, Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";

type Host = Schemas["Host"];

export function HostsPage() {
  const hosts = useQuery({
    queryKey: ["hosts"],
    queryFn: async () => (await answer(api.GET("/v1/admin/hosts"))).hosts,
    refetchInterval: LIVE_MS,
  });
  return (
    <Page
      title="Hosts"
      about="What each host has room for, and what sharing and deduplication save on it, over all tenants."
    >
      <Loaded query={hosts}>
        {(all) =>
          all.length === 0 ? (
            <div className="card">
              <Empty icon={Server} title="No host has joined">
                <p>Sandboxes can start once a hostd is running.</p>
              </Empty>
            </div>
          ) : (
            all.map((host) => <HostCard key={host.host_id} host={host} isOnly={all.length === 1} />)
          )
        }
      </Loaded>
    </Page>
  );
}

function HostCard({ host, isOnly }: { host: Host; isOnly: boolean }) {
  const params = { path: { host_id: host.host_id } };
  const name = host.name ?? host.host_id;
  const answers = host.memory_budget_bytes != null;
  const savings = useQuery({
    queryKey: ["savings", host.host_id],
    queryFn: () => answer(api.GET("/v1/admin/hosts/{host_id}/savings", { params })),
    refetchInterval: 3 * LIVE_MS,
    enabled: answers,
  });
  const budget = host.memory_budget_bytes ?? 0;
  const used = Math.max(0, budget - (host.memory_free_bytes ?? 0));
  const drain = async () => void (await answer(api.PUT("/v1/admin/hosts/{host_id}/drain", { params })));
  const undrain = async () => void (await answer(api.DELETE("/v1/admin/hosts/{host_id}/drain", { params })));
  const saving = (kind: "memory" | "storage", label: string, what: string) => (
    <Saved
      label={label}
      what={what}
      saving={answers ? savings.data?.[kind] : undefined}
      excuse={answers ? (savings.error?.message ?? "Measuring…") : "The host is not answering."}
    />
  );
  return (
    <Card
      title={
        <span className="row">
          {name}
          <Badge state={host.state} />
        </span>
      }
      about={[host.name && host.host_id, host.address, host.vmm].filter(Boolean).join(" · ")}
      actions={
        host.state === "draining" || host.state === "drained" ? (
          <Action label="Put back in service" icon={Undo2} run={undrain} />
        ) : (
          host.state === "ready" &&
          !isOnly && (
            <DialogAction
              label="Drain"
              of={name}
              icon={LogOut}
              title={`Drain ${name}?`}
              confirm="Drain"
              destructive
              run={drain}
            >
              <p className="muted">It takes no new sandboxes, and those that it runs are moved to other hosts.</p>
            </DialogAction>
          )
        )
      }
    >
      <div className="stats">
        <Stat label="Sandboxes" value={answers ? figure(host.sandbox_count ?? 0) : "–"}>
          {answers && `Room for ${figure(host.room ?? 0)} more`}
        </Stat>
        <Stat label="Memory in use or reserved" value={answers ? bytes(used) : "–"}>
          {answers && (
            <>
              <Meter label="Memory in use" value={used} of={budget} />
              of a budget of {bytes(budget)}
            </>
          )}
        </Stat>
        {saving("memory", "Saved by shared pages", "of guest memory")}
        {saving("storage", "Saved by deduplication", "of snapshots")}
      </div>
    </Card>
  );
}

function Saved({
  label,
  what,
  saving,
  excuse,
}: {
  label: string;
  what: string;
  saving?: Schemas["Saving"];
  excuse: string;
}) {
  return (
    <Stat label={label} value={saving ? bytes(saving.saved_bytes) : "–"}>
      {saving ? (
        <>
          <Meter label={label} value={saving.saved_bytes} of={saving.unshared_bytes} />
          {bytes(saving.unshared_bytes)} {what} fit in {bytes(saving.actual_bytes)}
        </>
      ) : (
        excuse
      )}
    </Stat>
  );
}
