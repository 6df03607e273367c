import { describeModelFit, type ReportData } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { DomainModelSection } from '../domains';
import { ReportColumns, type ItemLinkRenderer } from '../elements';
import { GroupReport } from '../group-report';
import { StandardErrorPlot, TestInformationPlot } from '../plots/information';
import { AttentionList } from './attention';
import { ChainDiagnostics } from './chains';
import { DiagnosisReport } from './diagnosis';
import { createItemElementIds, ItemsSection } from './items';
import { MethodSection } from './method';
import { ReliabilitySection, ScoreOverview } from './scores';

/** The group report lists more. */
export const MAX_TECHNICAL_REPORT_GROUPS = 500;

interface Section {
  /** The element id, which the navigation links target. */
  id: string;
  title: string;
  content: ReactNode;
}

function listSections(data: ReportData, renderItemLink: ItemLinkRenderer, elementIds: Map<string, string>): Section[] {
  const { calibration, review, scores, diagnosis, groupings = [] } = data;
  return [
    {
      id: 'attention',
      title: 'What needs attention',
      content: <AttentionList data={data} renderItemLink={renderItemLink} />,
    },
    { id: 'scores', title: 'Scores', content: scores && <ScoreOverview scores={scores} /> },
    {
      id: 'reliability',
      title: 'Reliability',
      content: review && <ReliabilitySection reliability={review.reliability} />,
    },
    {
      id: 'model-fit',
      title: 'Model fit',
      content: review?.modelFit && (
        <>
          <p>{describeModelFit(review.modelFit)}</p>
          <p>
            These compare each pair of items with the model. With many examinees, even a slight misfit gives a small p.
            An RMSEA and an SRMSR of 0.05 or less are usually taken as a close fit, though sampling error alone raises
            the SRMSR above that with fewer than 400 examinees on a form.
          </p>
        </>
      ),
    },
    {
      id: 'domains',
      title: 'Domains',
      content: calibration?.domainModel && <DomainModelSection model={calibration.domainModel} />,
    },
    {
      id: 'information',
      title: 'Information',
      content: review && (
        <ReportColumns>
          <TestInformationPlot information={review.information} theta={review.theta} />
          <StandardErrorPlot information={review.information} theta={review.theta} />
        </ReportColumns>
      ),
    },
    {
      id: 'items',
      title: 'Items',
      content: review && (
        <ItemsSection
          review={review}
          calibration={calibration}
          elementIds={elementIds}
          renderItemLink={renderItemLink}
        />
      ),
    },
    {
      id: 'diagnosis',
      title: 'Diagnosis',
      content: diagnosis && <DiagnosisReport diagnosis={diagnosis} renderItemLink={renderItemLink} />,
    },
    ...groupings.map((grouping, index) => ({
      id: `groups-${index + 1}`,
      title: `By ${grouping.column}`,
      content: scores && (
        <GroupReport grouping={grouping} reporting={scores.reporting} maxGroups={MAX_TECHNICAL_REPORT_GROUPS} />
      ),
    })),
    {
      id: 'chains',
      title: 'Chains',
      content: calibration?.posterior && <ChainDiagnostics calibration={calibration} renderItemLink={renderItemLink} />,
    },
    { id: 'method', title: 'Method', content: <MethodSection data={data} /> },
  ].filter(({ content }) => content);
}

interface TechnicalReportProps {
  data: ReportData;
  /** Links to a separate page per item. If absent, the report contains the items' details and links to those. */
  renderItemLink?: ItemLinkRenderer;
}

/** The technical report. Its sections have `h2` headings, and the caller supplies the `h1`. */
export function TechnicalReport({ data, renderItemLink }: TechnicalReportProps): ReactNode {
  const elementIds = createItemElementIds(renderItemLink || !data.review ? [] : data.review.items);
  const renderFragmentLink: ItemLinkRenderer = (item) =>
    elementIds.has(item) ? <a href={`#${elementIds.get(item)}`}>{item}</a> : item;
  const sections = listSections(data, renderItemLink ?? renderFragmentLink, elementIds);
  return (
    <div className="iw-technical">
      <nav aria-label="Sections of the report">
        <ul>
          {sections.map(({ id, title }) => (
            <li key={id}>
              <a href={`#${id}`}>{title}</a>
            </li>
          ))}
        </ul>
      </nav>
      {sections.map(({ id, title, content }) => (
        <section key={id} id={id}>
          <h2>{title}</h2>
          {content}
        </section>
      ))}
    </div>
  );
}
