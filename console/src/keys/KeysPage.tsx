import { useQuery } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { answer, api, everyPage } from "../api/client";
import type { Schemas } from "../api/types";
import { useTenantId } from "../shell/Sidebar";
import { DialogAction } from "../ui/actions";
import { Ago, Badge, Copyable, Table } from "../ui/data";
import { Field, type Values } from "../ui/forms";
import { useParam } from "../ui/hooks";
import { Card, Page } from "../ui/Page";
import { Empty, Loaded, Loading } from "../ui/states";

export function KeysPage() {
  const [tenantId, setTenantId] = useParam("tenant", useTenantId());
  const tenants = useQuery({
    queryKey: ["tenants"],
    queryFn: () =>
      everyPage(
        (query) => api.GET("/v1/admin/tenants", { params: { query } }),
        (page) => page.tenants,
      ),
  });
  return (
    <Page
      title="API keys"
      about="A key allows everything in its tenant, until it is revoked."
      actions={
        <label className="row muted">
          Tenant
          <select value={tenantId} onChange={(event) => setTenantId(event.target.value)}>
            {tenants.data?.map((each) => (
              <option key={each.tenant_id}>{each.tenant_id}</option>
            ))}
          </select>
        </label>
      }
    >
      {tenantId ? <Keys key={tenantId} tenantId={tenantId} /> : <Loading />}
    </Page>
  );
}

function Keys({ tenantId }: { tenantId: string }) {
  const path = { tenant_id: tenantId };
  const [made, setMade] = useState<Schemas["NewApiKey"]>();
  const keys = useQuery({
    queryKey: ["keys", tenantId],
    queryFn: () =>
      everyPage(
        (query) => api.GET("/v1/admin/tenants/{tenant_id}/keys", { params: { path, query } }),
        (page) => page.keys,
      ),
  });
  const create = async (values: Values) =>
    setMade(
      await answer(
        api.POST("/v1/admin/tenants/{tenant_id}/keys", { params: { path }, body: { name: values("name") } }),
      ),
    );
  const revoke = async (key: Schemas["ApiKey"]) => {
    await answer(
      api.DELETE("/v1/admin/tenants/{tenant_id}/keys/{key_id}", { params: { path: { ...path, key_id: key.key_id } } }),
    );
    return `Revoked ${key.name}.`;
  };
  return (
    <>
      {made && (
        <Card
          title={`The key ${made.name} is ready`}
          about="Copy it now. It is never shown again."
          className="highlight"
          actions={
            <button className="button" onClick={() => setMade(undefined)}>
              Done
            </button>
          }
        >
          <div className="padded">
            <Copyable text={made.api_key} what="key" />
          </div>
        </Card>
      )}
      <Card
        title={`Keys of ${tenantId}`}
        actions={
          <DialogAction
            label="New key"
            icon={Plus}
            look="primary"
            title={`New key for ${tenantId}`}
            confirm="Create"
            run={create}
          >
            <Field label="Name" name="name" placeholder="ci" required hint="Say who or what will hold it." />
          </DialogAction>
        }
      >
        <Loaded query={keys}>
          {(rows) =>
            rows.length === 0 ? (
              <Empty icon={KeyRound} title="This tenant has no keys" />
            ) : (
              <Table
                rows={rows.toReversed()}
                keyOf={(each) => each.key_id}
                columns={{
                  Name: (each) => <span className="strong">{each.name}</span>,
                  Id: (each) => <span className="mono">{each.key_id}</span>,
                  State: (each) => <Badge state={each.revoked_at ? "revoked" : "active"} />,
                  Made: (each) => <Ago at={each.created_at} />,
                  Actions: (each) =>
                    !each.revoked_at && (
                      <DialogAction
                        label="Revoke"
                        of={each.name}
                        look="danger small"
                        title={`Revoke ${each.name}?`}
                        confirm="Revoke"
                        destructive
                        run={() => revoke(each)}
                      >
                        <p className="muted">
                          It stops working at once and for good, also in a console that is signed in with it.
                        </p>
                      </DialogAction>
                    ),
                }}
              />
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
