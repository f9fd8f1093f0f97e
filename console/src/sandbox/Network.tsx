import { useQuery } from "@tanstack/react-query";
import { Pencil, ShieldCheck } from "lucide-react";
import { useState } from "react";
import { answer, api, byId, outcome } from "../api/client";
import { LIVE_MS } from "../api/queries";
import type { Sandbox } from "../api/types";
import { DialogAction } from "../ui/actions";
import { Ago, Facts, Table } from "../ui/data";
import { figure, words } from "../ui/format";
import { lines, Select, TextArea, type Values } from "../ui/forms";
import { Card } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";

export function Network({ sandbox }: { sandbox: Sandbox }) {
  const id = sandbox.sandbox_id;
  const { allow } = sandbox.egress;
  const denials = useQuery({
    queryKey: ["denials", id],
    queryFn: async () => (await answer(api.GET("/v1/sandboxes/{id}/denials", byId(id)))).denials,
    refetchInterval: LIVE_MS,
  });
  const save = async (values: Values) => {
    const egress = values("mode") === "open" ? { open: true } : { allow: lines(values("rules")) };
    await outcome(api.PATCH("/v1/sandboxes/{id}", { ...byId(id), body: { egress } }));
    return "The policy is in force.";
  };
  const secrets = Object.entries(sandbox.secrets);
  return (
    <>
      <Card
        title="Egress policy"
        about="Enforced on the host, outside the guest's reach."
        actions={
          <DialogAction label="Edit policy" icon={Pencil} title="Egress policy" confirm="Apply" run={save}>
            <PolicyFields allow={allow} />
          </DialogAction>
        }
      >
        <div className="padded">
          <Facts
            facts={{
              "May reach": !allow
                ? "The whole internet"
                : allow.length === 0
                  ? "Nothing"
                  : allow.map((rule) => (
                      <span key={rule} className="chip">
                        {rule}
                      </span>
                    )),
              Secrets:
                secrets.length === 0
                  ? "None"
                  : secrets.map(([name, { hosts }]) => (
                      <span key={name} className="chip">
                        {name} → {hosts.join(", ")}
                      </span>
                    )),
              "Ramet's API": sandbox.api_access ? "May be called, as this sandbox" : "Closed to the guest",
            }}
          />
        </div>
      </Card>
      <Card title="Recent denials" about="Kept with the VM, so a pause or a rollback clears them.">
        <Loaded query={denials}>
          {(rows) =>
            rows.length === 0 ? (
              <Empty icon={ShieldCheck} title="Nothing has been refused" />
            ) : (
              <Table
                rows={rows}
                keyOf={(each) => [each.protocol, each.host, each.port, each.reason].join(" ")}
                columns={{
                  Destination: (each) => (
                    <span className="mono">
                      {each.host}
                      {each.port && `:${each.port}`}
                    </span>
                  ),
                  Protocol: (each) => each.protocol.toUpperCase(),
                  Reason: (each) => words(each.reason),
                  ">Times": (each) => figure(each.count),
                  ">Last": (each) => <Ago at={each.last_at} />,
                }}
              />
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

function PolicyFields({ allow }: { allow?: string[] | null }) {
  const [mode, setMode] = useState(allow ? "list" : "open");
  return (
    <>
      <Select label="The sandbox may reach" name="mode" value={mode} onChange={(event) => setMode(event.target.value)}>
        <option value="open">The whole internet</option>
        <option value="list">Only what these rules allow</option>
      </Select>
      {mode === "list" && (
        <TextArea
          label="Rules"
          name="rules"
          rows={6}
          defaultValue={allow?.join("\n")}
          placeholder={"example.com\n*.example.com:443"}
          hint="One name, address or range a line. With no rule, everything is refused."
        />
      )}
    </>
  );
}
