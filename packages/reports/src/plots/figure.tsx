import { plot, type PlotOptions } from '@observablehq/plot';
import { createContext, use, type PropsWithChildren, type ReactNode } from 'react';
import { Note, ScrollRegion } from '../elements';
import { PLOT_WIDTH, type StrokeStyle } from './theme';

/** The document in which Observable Plot creates its elements. Without a provider, Plot uses the browser's. */
export const PlotDocumentContext = createContext<Document | undefined>(undefined);

interface ChartProps {
  /** The text alternative, for screen readers. */
  altText: string;
  options: PlotOptions;
}

interface FigureProps extends ChartProps {
  title: string;
  legend?: { label: string; style: StrokeStyle }[];
}

/** Removes unused markup from `svg`, and truncates its coordinates to 0.1 px, which halves the size of a report. */
function minifySvg(svg: Element): void {
  // `REPORT_STYLESHEET` contains Plot's rules, and screen readers ignore labels inside role="img".
  svg.querySelector('style')?.remove();
  for (const group of svg.querySelectorAll('g')) group.removeAttribute('aria-label');
  for (const element of svg.querySelectorAll('path, text')) {
    for (const name of ['d', 'transform']) {
      const value = element.getAttribute(name);
      if (value) element.setAttribute(name, value.replace(/(\.\d)\d+/g, '$1'));
    }
  }
}

function Chart({ altText, options }: ChartProps): ReactNode {
  const svg = plot({
    document: use(PlotDocumentContext),
    width: PLOT_WIDTH,
    height: 240,
    marginTop: 26,
    marginBottom: 38,
    marginRight: 16,
    ...options,
  });
  minifySvg(svg);
  const getAttribute = (name: string): string | undefined => svg.getAttribute(name) ?? undefined;
  return (
    <svg
      className="iw-plot"
      role="img"
      aria-label={altText}
      width={getAttribute('width')}
      height={getAttribute('height')}
      viewBox={getAttribute('viewBox')}
      fill="currentColor"
      fontFamily="system-ui, sans-serif"
      textAnchor="middle"
      // Plot puts user text only in text nodes, which `innerHTML` escapes.
      dangerouslySetInnerHTML={{ __html: svg.innerHTML }}
    />
  );
}

/** A titled plot, with `children` as its explanatory note. A plot wider than `PLOT_WIDTH` scrolls instead of scaling. */
export function Figure({ title, altText, legend = [], options, children }: PropsWithChildren<FigureProps>): ReactNode {
  const chart = <Chart altText={altText} options={options} />;
  const isWide = (options.width ?? PLOT_WIDTH) > PLOT_WIDTH;
  return (
    <figure className={isWide ? 'iw-figure iw-wide' : 'iw-figure'}>
      <figcaption>{title}</figcaption>
      {isWide ? <ScrollRegion label={title}>{chart}</ScrollRegion> : chart}
      {legend.length > 0 && (
        <ul className="iw-legend">
          {legend.map(({ label, style }, index) => (
            <li key={index}>
              <svg width={28} height={10} aria-hidden="true">
                <path d="M0,5H28" {...style} />
              </svg>
              {label}
            </li>
          ))}
        </ul>
      )}
      {children && <Note>{children}</Note>}
    </figure>
  );
}
