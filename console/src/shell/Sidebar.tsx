import { useQuery } from "@tanstack/react-query";
import {
  Boxes,
  ChartColumn,
  Footprints,
  KeyRound,
  Layers,
  LogOut,
  Monitor,
  Moon,
  Server,
  Sun,
  Trophy,
  type LucideIcon,
} from "lucide-react";
import { Link, useLocation } from "wouter";
import { useStore } from "../ui/store";
import { answer, api } from "../api/client";
import { session, signOutEverywhere } from "../session/credentials";
import logo from "./logo.svg";
import { TemporalLink } from "./TemporalLink";
import { theme } from "./theme";

const THEMES = [
  ["system", "Follow the system's theme", Monitor],
  ["light", "Light theme", Sun],
  ["dark", "Dark theme", Moon],
] as const;

export function useTenantId() {
  const queryFn = () => answer(api.GET("/v1/tenant"));
  return useQuery({ queryKey: ["tenant"], queryFn, staleTime: Infinity }).data?.tenant_id;
}

function Item({ to, icon: Icon, children }: { to: string; icon: LucideIcon; children: string }) {
  const [location] = useLocation();
  return (
    <Link href={to} aria-current={location.startsWith(to) ? "page" : undefined}>
      <Icon />
      {children}
    </Link>
  );
}

export function Sidebar() {
  const tenantId = useTenantId();
  const chosen = useStore(theme);
  const isOperator = Boolean(useStore(session).operatorKey);
  return (
    <header className="sidebar">
      <Link href="/sandboxes" className="brand">
        <img src={logo} alt="" width={26} height={26} />
        Ramet
      </Link>
      <nav aria-label="Main">
        <Item to="/sandboxes" icon={Boxes}>
          Sandboxes
        </Item>
        <Item to="/evaluations" icon={Trophy}>
          Evaluations
        </Item>
        <Item to="/runs" icon={Footprints}>
          Runs
        </Item>
        <Item to="/templates" icon={Layers}>
          Templates
        </Item>
        <Item to="/usage" icon={ChartColumn}>
          Usage
        </Item>
        <p>Operator</p>
        <Item to="/hosts" icon={Server}>
          Hosts
        </Item>
        <Item to="/keys" icon={KeyRound}>
          API keys
        </Item>
        <TemporalLink />
      </nav>
      <div className="segmented" role="group" aria-label="Theme">
        {THEMES.map(([name, label, Icon]) => (
          <button
            key={name}
            aria-label={label}
            title={label}
            aria-pressed={chosen === name}
            onClick={() => theme.set(name)}
          >
            <Icon />
          </button>
        ))}
      </div>
      <div className="account">
        <span className="avatar" aria-hidden>
          {tenantId?.[0]}
        </span>
        <div>
          <strong className="clip">{tenantId}</strong>
          <small>{isOperator ? "Tenant and operator" : "Tenant"}</small>
        </div>
        <button className="button quiet icon" aria-label="Sign out" title="Sign out" onClick={signOutEverywhere}>
          <LogOut />
        </button>
      </div>
    </header>
  );
}
