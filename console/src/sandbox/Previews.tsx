import { useQuery } from "@tanstack/react-query";
import { ArrowUpRight, Globe, Plus, RotateCw, Trash2 } from "lucide-react";
import { useState } from "react";
import { answer, api, byId } from "../api/client";
import { LIVE_MS } from "../api/queries";
import type { Sandbox } from "../api/types";
import { DialogAction } from "../ui/actions";
import { Badge } from "../ui/data";
import { Check, Field, Segmented, type Values } from "../ui/forms";
import { useParam } from "../ui/hooks";
import { Card } from "../ui/Page";
import { Empty, Loaded, Notice } from "../ui/states";

export function Previews({ sandbox: { sandbox_id: id, state } }: { sandbox: Sandbox }) {
  const [port, setPort] = useParam("port");
  const [loads, setLoads] = useState(0);
  const previews = useQuery({
    queryKey: ["previews", id],
    queryFn: () => answer(api.GET("/v1/sandboxes/{id}/previews", byId(id))),
    refetchInterval: 2 * LIVE_MS,
  });
  const expose = async (values: Values) => {
    const params = { path: { id, port: Number(values("port")) } };
    const body = { public: Boolean(values("public")), wake: Boolean(values("wake")) };
    await answer(api.PUT("/v1/sandboxes/{id}/previews/{port}", { params, body }));
    setPort(values("port"));
  };
  const revoke = async (revoked: number) => {
    await answer(api.DELETE("/v1/sandboxes/{id}/previews/{port}", { params: { path: { id, port: revoked } } }));
    return `Port ${revoked} is no longer exposed.`;
  };
  const exposeButton = (
    <DialogAction label="Expose a port" icon={Plus} title="Expose a port" confirm="Expose" run={expose}>
      <Field label="Port" name="port" type="number" min={1} max={65535} defaultValue={8000} required />
      <Check name="public" label="Public: anyone who knows its host name may visit" />
      <Check name="wake" label="A visit resumes the sandbox if it is paused" />
    </DialogAction>
  );

  return (
    <Card title="Previews" about="A URL for one port, on an origin of its own." actions={exposeButton}>
      {previews.data?.every_port === "public" && (
        <Notice tone="bad">
          Through E2B’s API, every port of this sandbox is open to anyone who knows its id, exposed here or not.
        </Notice>
      )}
      {previews.data?.every_port === "private" && (
        <Notice tone="info">Through E2B’s API, every port of this sandbox also has a private host.</Notice>
      )}
      <Loaded query={previews}>
        {({ previews: all }) => {
          const shown = all.find((each) => String(each.port) === port) ?? all[0];
          if (!shown) {
            return (
              <Empty icon={Globe} title="No port is exposed">
                <p>Start a server in the terminal, and expose its port to see it here.</p>
              </Empty>
            );
          }
          return (
            <>
              <div className="address-bar row">
                <Segmented
                  label="Port"
                  value={String(shown.port)}
                  onChange={setPort}
                  options={Object.fromEntries(all.map((each) => [each.port, `:${each.port}`]))}
                />
                <button
                  className="button quiet icon"
                  aria-label="Reload"
                  title="Reload"
                  onClick={() => setLoads(loads + 1)}
                >
                  <RotateCw />
                </button>
                <span className="address mono clip">{new URL(shown.url).origin}</span>
                <Badge state={shown.public ? "public" : "private"} tone={shown.public ? "warn" : "idle"} />
                <a className="button" href={shown.url} target="_blank" rel="noreferrer">
                  Open
                  <ArrowUpRight />
                </a>
                <DialogAction
                  label="Unexpose"
                  icon={Trash2}
                  look="danger icon"
                  title={`Unexpose port ${shown.port}?`}
                  confirm="Unexpose"
                  destructive
                  run={() => revoke(shown.port)}
                >
                  <p className="muted">
                    Its URL stops working, and its connections are cut. Exposing it again gives a new URL.
                  </p>
                </DialogAction>
              </div>
              {state === "running" ? (
                // The guest's page keeps its own origin, which is not the console's, and cannot navigate the console away.
                <iframe
                  key={`${shown.url} ${loads}`}
                  className="preview"
                  title={`Preview of port ${shown.port}`}
                  src={shown.url}
                  sandbox="allow-scripts allow-same-origin allow-forms allow-popups"
                />
              ) : (
                <Empty icon={Globe} title="Resume the sandbox to see this preview" />
              )}
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}
