import "./shell.css";
import { Compass } from "lucide-react";
import { Component, useEffect, useRef, type ReactNode } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { EvaluationPage } from "../evaluations/EvaluationPage";
import { EvaluationsPage } from "../evaluations/EvaluationsPage";
import { HostsPage } from "../hosts/HostsPage";
import { KeysPage } from "../keys/KeysPage";
import { RunPage } from "../runs/RunPage";
import { RunsPage } from "../runs/RunsPage";
import { SandboxPage } from "../sandbox/SandboxPage";
import { SandboxesPage } from "../sandboxes/SandboxesPage";
import { useStore } from "../ui/store";
import { session } from "../session/credentials";
import { OperatorOnly } from "../session/OperatorOnly";
import { SignIn } from "../session/SignIn";
import { BuildPage } from "../templates/BuildPage";
import { TemplatesPage } from "../templates/TemplatesPage";
import { Page } from "../ui/Page";
import { Empty, Failure } from "../ui/states";
import { Toasts } from "../ui/toasts";
import { UsagePage } from "../usage/UsagePage";
import { Sidebar } from "./Sidebar";

export function App() {
  const main = useRef<HTMLElement>(null);
  const [location] = useLocation();
  const view = location.split("/", 3).join("/");
  // A link that was followed may have gone with its view, and taken the focus with it.
  useEffect(() => {
    if (document.activeElement === document.body) {
      main.current?.focus();
    }
  }, [view]);

  if (!useStore(session).token) {
    return <SignIn />;
  }
  return (
    <div className="shell">
      <button className="button skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <Sidebar />
      <main key={view} ref={main} tabIndex={-1}>
        <Boundary>
          <Views />
        </Boundary>
      </main>
      <Toasts />
    </div>
  );
}

function Views() {
  return (
    <Switch>
      <Route path="/">
        <Redirect to="/sandboxes" replace />
      </Route>
      <Route path="/sandboxes" component={SandboxesPage} />
      <Route path="/sandboxes/:id/:tab?">{({ id, tab }) => <SandboxPage id={id} tab={tab} />}</Route>
      <Route path="/evaluations" component={EvaluationsPage} />
      <Route path="/evaluations/:id">{({ id }) => <EvaluationPage id={id} />}</Route>
      <Route path="/runs" component={RunsPage} />
      <Route path="/runs/:id">{({ id }) => <RunPage id={id} />}</Route>
      <Route path="/templates" component={TemplatesPage} />
      <Route path="/templates/builds/:id">{({ id }) => <BuildPage id={id} />}</Route>
      <Route path="/usage" component={UsagePage} />
      <Route path="/hosts">
        <OperatorOnly title="Hosts">
          <HostsPage />
        </OperatorOnly>
      </Route>
      <Route path="/keys">
        <OperatorOnly title="API keys">
          <KeysPage />
        </OperatorOnly>
      </Route>
      <Route>
        <Page title="Not found">
          <Empty icon={Compass} title="There is nothing at this address">
            <Link href="/sandboxes" className="button">
              Go to sandboxes
            </Link>
          </Empty>
        </Page>
      </Route>
    </Switch>
  );
}

/** Keeps a fault in one view from blanking the page. After an upgrade, a part that is loaded late is gone too. */
class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
