import { Plus } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, outcome } from "../api/client";
import { useTemplates } from "../templates/queries";
import { DialogAction } from "../ui/actions";
import { size } from "../ui/format";
import { Field, lines, Select, TextArea, type Values } from "../ui/forms";
import { Loaded } from "../ui/states";

function labelsOf(text: string) {
  return Object.fromEntries(
    lines(text).map((line) => {
      const equals = line.indexOf("=");
      if (equals < 1) throw new Error(`A label must be key=value, not "${line}".`);
      return [line.slice(0, equals), line.slice(equals + 1)];
    }),
  );
}

export function CreateSandbox({ template }: { template?: string }) {
  const [, navigate] = useLocation();
  const create = async (values: Values) => {
    const body = {
      name: values("name") || undefined,
      template: values("template") || template,
      vcpus: Number(values("vcpus")) || undefined,
      memory_mib: Number(values("memory_mib")) || undefined,
      labels: labelsOf(values("labels")),
    };
    const made = await outcome(api.POST("/v1/sandboxes", { body }));
    navigate(`/sandboxes/${("sandboxes" in made ? made.sandboxes[0] : made)?.sandbox_id}`);
  };
  return (
    <DialogAction
      label="New sandbox"
      of={template && `from ${template}`}
      icon={Plus}
      look={template ? "small" : "primary"}
      title="New sandbox"
      confirm="Create"
      run={create}
    >
      <Field label="Name" name="name" placeholder="Optional" />
      <Shape initial={template ?? "base"} />
      <TextArea
        label="Labels"
        name="labels"
        rows={2}
        placeholder="team=search"
        hint="One key=value a line. Forks inherit them."
      />
    </DialogAction>
  );
}

function Shape({ initial }: { initial: string }) {
  const [name, setName] = useState(initial);
  return (
    <Loaded query={useTemplates()}>
      {(templates) => {
        const { vcpus, memory_mib } = templates.find((each) => each.name === name) ?? {};
        const fixed = vcpus && memory_mib && size({ vcpus, memory_mib });
        return (
          <>
            <Select
              label="Template"
              name="template"
              value={name}
              onChange={(event) => setName(event.target.value)}
              hint={
                fixed
                  ? `Its size is fixed: ${fixed}.`
                  : "The first sandbox of a template and size takes longer, because it boots."
              }
            >
              {templates.map((each) => (
                <option key={each.name}>{each.name}</option>
              ))}
            </Select>
            {!fixed && (
              <div className="fields">
                <Field label="vCPUs" name="vcpus" type="number" min={1} max={32} defaultValue={1} />
                <Field label="Memory (MiB)" name="memory_mib" type="number" min={128} max={65536} defaultValue={512} />
              </div>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
