import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../api/client";

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Notice({ tone, children }: { tone: "bad" | "info"; children: ReactNode }) {
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      {tone === "bad" ? <CircleAlert /> : <Info />}
      <div>{children}</div>
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry: () => void }) {
  const problem = error instanceof ApiError ? error : undefined;
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title={problem?.status === 404 ? "Not found" : "This could not be loaded"}>
        <p>{error.message}</p>
        <button className="button" onClick={retry}>
          Try again
        </button>
        {problem?.requestId && <p className="hint mono">Request {problem.requestId}</p>}
      </Empty>
    </div>
  );
}

export function Loading() {
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

/** Shows a query's answer. One that is out of date stays, under a warning, while the server is not answering. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data === undefined) {
    return query.error ? <Failure error={query.error} retry={() => void query.refetch()} /> : <Loading />;
  }
  return (
    <>
      {query.error && <Notice tone="bad">This may be out of date. {query.error.message}</Notice>}
      {children(query.data)}
    </>
  );
}
