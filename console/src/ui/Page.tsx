import { ChevronRight } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { Link } from "wouter";

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Ramet`;
  }, [title]);
}

type PageProps = {
  title: string;
  parent?: [label: string, href: string];
  badge?: ReactNode;
  about?: ReactNode;
  actions?: ReactNode;
  /** Takes the window's height, for a view that scrolls inside itself. */
  fills?: boolean;
  children: ReactNode;
};

export function Page({ title, parent, badge, about, actions, fills, children }: PageProps) {
  useTitle(title);
  return (
    <div className={fills ? "page fills" : "page"}>
      <div className="page-head">
        <div className="page-title">
          <div className="row">
            {parent && (
              <>
                <Link href={parent[1]} className="crumb">
                  {parent[0]}
                </Link>
                <ChevronRight className="muted" />
              </>
            )}
            <h1 className="clip">{title}</h1>
            {badge}
          </div>
          {about && <div className="about">{about}</div>}
        </div>
        <div className="row wrap">{actions}</div>
      </div>
      {children}
    </div>
  );
}

type CardProps = { title: ReactNode; about?: ReactNode; actions?: ReactNode; className?: string; children: ReactNode };

export function Card({ title, about, actions, className = "", children }: CardProps) {
  return (
    <section className={`card ${className}`}>
      <div className="card-head">
        <div className="page-title">
          <h2>{title}</h2>
          {about && <p className="hint">{about}</p>}
        </div>
        {actions && <div className="row wrap">{actions}</div>}
      </div>
      {children}
    </section>
  );
}
