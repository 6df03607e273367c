import { Fragment, type ReactNode, useEffect, useRef } from 'react';
import { Link } from 'wouter';

export interface NavigationLink {
  title: string;
  href: string;
}

interface HeadingProps {
  title: string;
  /** The pages above this one. */
  trail?: NavigationLink[];
  status?: ReactNode;
  description?: ReactNode;
  /** Buttons. */
  children?: ReactNode;
}

export function Heading({ title, trail = [], status, description: about, children }: HeadingProps): ReactNode {
  return (
    <div className="heading">
      <title>{`${title} · Itemwise`}</title>
      <div>
        {trail.length > 0 && (
          <nav className="trail" aria-label="Breadcrumb">
            {trail.map((link) => (
              <Link key={link.href} href={link.href}>
                {link.title}
              </Link>
            ))}
          </nav>
        )}
        <div className="titled">
          <h1>{title}</h1>
          {status}
        </div>
        {about && <p className="quiet">{about}</p>}
      </div>
      {children && <div className="buttons">{children}</div>}
    </div>
  );
}

export function Tabs({ label, tabs }: { label: string; tabs: (NavigationLink & { current: boolean })[] }): ReactNode {
  const row = useRef<HTMLElement>(null);
  const current = tabs.find((tab) => tab.current)?.title;
  useEffect(() => {
    row.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' });
  }, [current]);
  return (
    <nav className="tabs" aria-label={label} ref={row}>
      {tabs.map((tab) => (
        <Link key={tab.title} href={tab.href} aria-current={tab.current ? 'page' : undefined}>
          {tab.title}
        </Link>
      ))}
    </nav>
  );
}

interface CardProps {
  title?: string;
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Card({ title, description: about, actions, children }: CardProps): ReactNode {
  return (
    <section className="card">
      {(title || actions) && (
        <div className="card-head">
          <div>
            {title && <h2>{title}</h2>}
            {about && <p className="quiet">{about}</p>}
          </div>
          {actions && <div className="buttons">{actions}</div>}
        </div>
      )}
      {children}
    </section>
  );
}

/** Explains an empty page, and offers the next action. */
export function EmptyState({ title, actions, children }: Omit<CardProps, 'about'>): ReactNode {
  return (
    <section className="card empty">
      <h2>{title}</h2>
      <div className="quiet">{children}</div>
      {actions && <div className="buttons">{actions}</div>}
    </section>
  );
}

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'idle';

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <div className={`notice ${tone}`} role="status">
      {children}
    </div>
  );
}

type Entries = readonly (readonly [label: string, value: ReactNode] | false | null | undefined)[];

/** Headline figures. */
export function Tiles({ entries }: { entries: Entries }): ReactNode {
  return (
    <dl className="tiles">
      {entries.map(
        (entry) =>
          entry && (
            <div key={entry[0]}>
              <dt>{entry[0]}</dt>
              <dd>{entry[1]}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function DescriptionList({ entries }: { entries: Entries }): ReactNode {
  return (
    <dl className="facts">
      {entries.map(
        (entry) =>
          entry && (
            <Fragment key={entry[0]}>
              <dt>{entry[0]}</dt>
              <dd>{entry[1]}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}

export function PrintButton({ label = 'Print' }: { label?: string }): ReactNode {
  return <button onClick={() => print()}>{label}</button>;
}

export function NotFound(): ReactNode {
  return (
    <EmptyState
      title="There is no such page"
      actions={
        <Link className="button" href="/">
          Go to the home page
        </Link>
      }
    >
      The address may be mistyped, or out of date.
    </EmptyState>
  );
}
