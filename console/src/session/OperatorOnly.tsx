import { useMutation } from "@tanstack/react-query";
import { LockKeyhole } from "lucide-react";
import type { ReactNode } from "react";
import { useStore } from "../ui/store";
import { anonymous, answer } from "../api/client";
import { Field, submitting } from "../ui/forms";
import { Page } from "../ui/Page";
import { Empty, Notice } from "../ui/states";
import { bearer, session } from "./credentials";

/** Asks for the operator's key before it shows a view that spans tenants. */
export function OperatorOnly({ title, children }: { title: string; children: ReactNode }) {
  const unlock = useMutation({
    mutationFn: async (operatorKey: string) => {
      await answer(anonymous.GET("/v1/admin/temporal", bearer(operatorKey)));
      session.set({ ...session.get(), operatorKey });
    },
  });
  if (useStore(session).operatorKey) {
    return children;
  }
  return (
    <Page title={title}>
      <div className="card">
        <Empty icon={LockKeyhole} title="This view is the operator's">
          <p>
            It spans tenants, so it needs the key in <code>$RAMET_HOME/secrets/operator-key</code>.
          </p>
          <form className="inline-form" onSubmit={submitting((values) => unlock.mutate(values("key")))}>
            <Field label="Operator key" name="key" type="password" required />
            <button className="button primary" disabled={unlock.isPending}>
              Unlock
            </button>
          </form>
          {unlock.error && <Notice tone="bad">{unlock.error.message}</Notice>}
        </Empty>
      </div>
    </Page>
  );
}
