import { useQuery } from "@tanstack/react-query";
import { Hammer, Trash2 } from "lucide-react";
import { Link, useLocation } from "wouter";
import { answer, api, everyPage } from "../api/client";
import { LIVE_MS } from "../api/queries";
import { CreateSandbox } from "../sandboxes/CreateSandbox";
import { DialogAction } from "../ui/actions";
import { Ago, Progress, Table } from "../ui/data";
import { lasted, size } from "../ui/format";
import { Field, TextArea, type Values } from "../ui/forms";
import { useNow } from "../ui/hooks";
import { Card, Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { useTemplates } from "./queries";

const BuildLink = ({ id }: { id: string }) => (
  <Link className="mono link" href={`/templates/builds/${id}`}>
    {id}
  </Link>
);

export function TemplatesPage() {
  const [, navigate] = useLocation();
  const build = async (values: Values) => {
    const body = { name: values("name"), dockerfile: values("dockerfile") };
    navigate(`/templates/builds/${(await answer(api.POST("/v1/template-builds", { body }))).build_id}`);
  };
  const remove = async (name: string) => {
    await answer(api.DELETE("/v1/templates/{name}", { params: { path: { name } } }));
    return `Deleted ${name}.`;
  };
  return (
    <Page
      title="Templates"
      about="Machines that were booted and captured once, so that a sandbox starts warm."
      actions={
        <DialogAction
          label="Build a template"
          icon={Hammer}
          look="primary"
          title="Build a template"
          confirm="Build"
          run={build}
        >
          <Field label="Name" name="name" required />
          <TextArea
            label="Dockerfile"
            name="dockerfile"
            rows={8}
            required
            defaultValue={"FROM ramet:base\nRUN echo hello > /workspace/greeting\n"}
            hint="Every step runs in a microVM. To COPY your own files, use the command ramet template build."
          />
        </DialogAction>
      }
    >
      <div className="card">
        <Loaded query={useTemplates()}>
          {(rows) => (
            <Table
              rows={rows}
              keyOf={(each) => each.name}
              columns={{
                Name: (each) => <span className="strong">{each.name}</span>,
                Source: (each) =>
                  each.built_in ? "Built in" : each.build_id ? <BuildLink id={each.build_id} /> : "A snapshot",
                Size: ({ vcpus, memory_mib }) => (vcpus && memory_mib ? size({ vcpus, memory_mib }) : "Any"),
                Made: (each) => (each.created_at ? <Ago at={each.created_at} /> : "–"),
                Actions: ({ name, built_in }) => (
                  <div className="row end">
                    {!built_in && (
                      <DialogAction
                        label="Delete"
                        of={name}
                        icon={Trash2}
                        look="quiet icon small"
                        title={`Delete ${name}?`}
                        confirm="Delete"
                        destructive
                        run={() => remove(name)}
                      >
                        <p className="muted">Sandboxes that were made from it stay.</p>
                      </DialogAction>
                    )}
                    <CreateSandbox template={name} />
                  </div>
                ),
              }}
            />
          )}
        </Loaded>
      </div>
      <Builds />
    </Page>
  );
}

function Builds() {
  const now = useNow(1000);
  const builds = useQuery({
    queryKey: ["builds"],
    queryFn: () =>
      everyPage(
        (query) => api.GET("/v1/template-builds", { params: { query } }),
        (page) => page.builds,
      ),
    refetchInterval: LIVE_MS,
  });
  return (
    <Card title="Builds" about="Those of the last 7 days.">
      <Loaded query={builds}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty icon={Hammer} title="No builds yet">
              <p>Build a template from a Dockerfile, and follow its log here.</p>
            </Empty>
          ) : (
            <Table
              rows={rows.toReversed()}
              keyOf={(each) => each.build_id}
              columns={{
                Build: (each) => <BuildLink id={each.build_id} />,
                Template: (each) => <span className="strong">{each.name}</span>,
                State: (each) => <Progress state={each.state} />,
                ">Took": (each) => lasted(each, now),
                ">Started": (each) => <Ago at={each.created_at} />,
              }}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
