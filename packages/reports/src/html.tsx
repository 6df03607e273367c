import type { Outputs, ReportData } from '@itemwise/schemas';
import { Fragment, type ReactNode } from 'react';
import { ExamineeReportList } from './examinee-report';
import { GroupReport } from './group-report';
import { PlotDocumentContext } from './plots/figure';
import { REPORT_STYLESHEET } from './stylesheet';
import { TechnicalReport } from './technical/technical-report';

const PAGE_STYLESHEET = `body { margin: 0; background: white; } main { max-width: 68rem; margin: auto; padding: 2rem 1rem 4rem; }
@media print { main { padding: 0; } .iw-screen { display: none; } } @page { margin: 16mm; }`;

/** Renders a self-contained HTML document, whose content security policy blocks scripts and network requests. */
async function renderPage(title: string, content: ReactNode): Promise<string> {
  // Dynamic imports keep the server renderer and the DOM implementation out of the portal's bundle.
  const { renderToStaticMarkup } = await import('react-dom/server');
  const { parseHTML } = await import('linkedom/worker');
  const markup = renderToStaticMarkup(
    <html lang="en">
      <head>
        <meta charSet="utf-8" />
        <meta httpEquiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{title}</title>
        <style>{PAGE_STYLESHEET + REPORT_STYLESHEET}</style>
      </head>
      <body>
        <main className="iw">
          <PlotDocumentContext value={parseHTML('<html></html>').document}>{content}</PlotDocumentContext>
        </main>
      </body>
    </html>,
  );
  return `<!doctype html>\n${markup}\n`;
}

/** Renders `report.html`, which contains no examinee's id or result. */
export function renderTechnicalReport(data: ReportData): Promise<string> {
  return renderPage(
    data.title,
    <>
      <h1>{data.title}</h1>
      <TechnicalReport data={data} />
    </>,
  );
}

/** `report.html`, with `group-report.html` if there are groups, and `examinee-reports.html` if there are examinees. */
export async function reportOutputs(data: ReportData): Promise<Outputs> {
  const { title, scores, groupings = [], examinees } = data;
  const outputs: Outputs = { 'report.html': { text: await renderTechnicalReport(data) } };
  if (!scores) return outputs;
  const { reporting } = scores;
  if (groupings.length > 0) {
    const content = (
      <>
        <h1>{title}</h1>
        {groupings.map((grouping, index) => (
          <Fragment key={index}>
            <h2>By {grouping.column}</h2>
            <GroupReport grouping={grouping} reporting={reporting} />
          </Fragment>
        ))}
      </>
    );
    outputs['group-report.html'] = { text: await renderPage(title, content) };
  }
  if (examinees) {
    const columns = groupings.map(({ column }) => column);
    const content = (
      <>
        <h1 className="iw-screen">{title}</h1>
        <ExamineeReportList results={examinees} title={title} reporting={reporting} columns={columns} />
      </>
    );
    outputs['examinee-reports.html'] = { text: await renderPage(title, content) };
  }
  return outputs;
}
