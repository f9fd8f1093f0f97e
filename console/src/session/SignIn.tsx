import { useMutation, useQuery } from "@tanstack/react-query";
import { useStore } from "../ui/store";
import { anonymous, answer } from "../api/client";
import logo from "../shell/logo.svg";
import { Field, submitting, type Values } from "../ui/forms";
import { useTitle } from "../ui/Page";
import { Notice } from "../ui/states";
import { bearer, session } from "./credentials";
import { beginSignIn } from "./oidc";

export function SignIn() {
  useTitle("Sign in");
  const { notice } = useStore(session);
  const options = useQuery({ queryKey: ["sign-in"], queryFn: () => answer(anonymous.GET("/v1/sign-in")) });
  const oidc = options.data?.oidc;
  const attempt = useMutation({ mutationFn: (work: () => Promise<void>) => work() });
  const withKey = async (values: Values) => {
    await answer(anonymous.GET("/v1/tenant", bearer(values("key"))));
    session.set({ token: values("key") });
  };
  const problem = attempt.error?.message ?? options.error?.message ?? notice;

  return (
    <main className="sign-in">
      <form className="card" onSubmit={submitting((values) => attempt.mutate(() => withKey(values)))}>
        <img src={logo} alt="" width={44} height={44} />
        <div>
          <h1>Sign in to Ramet</h1>
          <p className="muted">Sandboxes that fork, with their memory, processes and disk.</p>
        </div>
        {problem && <Notice tone="bad">{problem}</Notice>}
        {oidc && (
          <>
            <button type="button" className="button primary" onClick={() => attempt.mutate(() => beginSignIn(oidc))}>
              Continue with single sign-on
            </button>
            <p className="divider">or</p>
          </>
        )}
        <Field label="API key" name="key" type="password" placeholder="ramet_…" required autoFocus />
        <button className={oidc ? "button" : "button primary"} disabled={attempt.isPending}>
          Sign in
        </button>
        <p className="hint">
          On the server, <code>ramet-server console</code> prints a link that signs you in.
        </p>
      </form>
    </main>
  );
}
