import {
  capitalize,
  CLASSIFIER_NAMES,
  formatCount,
  formatDecimal,
  formatPercent,
  MISSING_VALUE_TEXT,
  type ClassifierSummary,
  type DiagnosisSummary,
  type QMatrix,
  type QMatrixValidation,
  type ReportedDiagnosis,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Disclosure, Note, ReportColumns, SeverityBadge, type ItemLinkRenderer } from '../elements';
import { HierarchyPlot } from '../plots/hierarchy';
import { ReportTable } from '../table';
import { DiagnosisItems } from './diagnosis-items';

const MAX_LISTED_PROFILES = 6;
/** The row index that stands for the whole profile in `ClassificationQuality`. */
const PROFILE_ROW = -1;

const getClassifierName = ({ classifier }: ClassifierSummary): string => CLASSIFIER_NAMES[classifier];

interface QMatrixTableProps {
  qMatrix: QMatrix;
  validation?: QMatrixValidation;
  renderItemLink: ItemLinkRenderer;
}

/** The level of each attribute that each item requires. Entries with a `validation` finding get a badge. */
export function QMatrixTable({
  qMatrix: { attributes, rows },
  validation,
  renderItemLink,
}: QMatrixTableProps): ReactNode {
  type Row = QMatrix['rows'][number];
  const renderEntry = ({ item, option, step, levels }: Row, k: number): ReactNode => {
    const finding = validation?.findings.find(
      (entry) =>
        entry.item === item && entry.option === option && entry.step === step && entry.attribute === attributes[k],
    );
    if (finding)
      return (
        <SeverityBadge severity="warning">
          {levels[k]}, perhaps {finding.suggested}
        </SeverityBadge>
      );
    return levels[k] > 0 ? levels[k] : '·';
  };
  return (
    <ReportTable
      caption="Q-matrix: the level of each skill that an item needs"
      rows={rows}
      columns={[
        { heading: 'Item', cell: ({ item }) => renderItemLink(item) },
        rows.some(({ option }) => option) && { heading: 'Option', cell: ({ option }) => option ?? '' },
        rows.some(({ step }) => step) && { heading: 'Step', cell: ({ step }) => step ?? '' },
        ...attributes.map((heading, k) => ({ heading, cell: (row: Row) => renderEntry(row, k) })),
        rows.some(({ misconception }) => misconception) && {
          heading: 'Wrong idea',
          isText: true,
          cell: ({ misconception }) => misconception ?? '',
        },
      ]}
    />
  );
}

function MasteryTable({ classifier }: { classifier: ClassifierSummary }): ReactNode {
  const { mastery } = classifier;
  type Row = (typeof mastery)[number];
  const levelCount = Math.max(...mastery.map((row) => row.levels.length));
  return (
    <ReportTable
      caption={`Share at each level: ${getClassifierName(classifier)}`}
      rows={mastery}
      columns={[
        { heading: 'Skill', cell: ({ attribute }) => attribute },
        ...Array.from({ length: levelCount }, (_, level) => ({
          heading: String(level),
          cell: (row: Row) => (level < row.levels.length ? formatPercent(row.levels[level]) : ''),
        })),
        mastery.some(({ undecided }) => undecided > 0) && {
          heading: 'Not determined',
          cell: ({ undecided }) => formatPercent(undecided),
        },
        { heading: 'Mean', cell: ({ mean }) => formatDecimal(mean) },
      ]}
    />
  );
}

function ClassificationQuality({
  summary: { attributes, classifiers, agreement },
}: {
  summary: DiagnosisSummary;
}): ReactNode {
  const measures = [
    { heading: 'Agreement', rates: agreement },
    ...classifiers.map((entry) => ({ heading: `Accuracy: ${getClassifierName(entry)}`, rates: entry.accuracy })),
    ...classifiers.map((entry) => ({ heading: `Consistency: ${getClassifierName(entry)}`, rates: entry.consistency })),
  ].filter(({ rates }) => rates);
  if (measures.length === 0) return null;
  return (
    <>
      <ReportTable
        caption="How far the results can be trusted"
        rows={[...attributes.keys(), PROFILE_ROW]}
        columns={[
          { heading: 'Skill', cell: (k) => (k === PROFILE_ROW ? <strong>Whole profile</strong> : attributes[k].name) },
          ...measures.map(({ heading, rates }) => ({
            heading,
            cell: (k: number) => formatPercent(k === PROFILE_ROW ? rates?.profile : rates?.attributes[k]),
          })),
        ]}
      />
      <Note>
        Agreement is how often the two classifiers give the same result, where neither has a tie. Accuracy is the
        estimated share classified rightly, if the latent class model holds. Consistency is how often a parallel test
        would give the same result.
      </Note>
    </>
  );
}

function ProfileTable({ summary: { attributes, classifiers } }: { summary: DiagnosisSummary }): ReactNode {
  const { commonProfiles } = classifiers[0];
  type Row = (typeof commonProfiles)[number];
  return (
    <ReportTable
      caption="The commonest profiles"
      rows={commonProfiles.slice(0, MAX_LISTED_PROFILES)}
      columns={[
        { heading: 'Share', cell: ({ share }) => formatPercent(share) },
        ...attributes.map(({ name }, k) => ({
          heading: name,
          cell: ({ levels }: Row) => levels[k] ?? MISSING_VALUE_TEXT,
        })),
      ]}
    />
  );
}

interface DiagnosisReportProps {
  diagnosis: ReportedDiagnosis;
  renderItemLink: ItemLinkRenderer;
  showQMatrix?: boolean;
}

export function DiagnosisReport({
  diagnosis: { model, summary },
  renderItemLink,
  showQMatrix = true,
}: DiagnosisReportProps): ReactNode {
  const [primary, secondary] = summary.classifiers;
  const tieDescriptions = summary.classifiers
    .filter(({ tied }) => tied > 0)
    .map(
      (entry) =>
        ` ${capitalize(getClassifierName(entry))}: ${formatPercent(entry.tied)} of examinees fit several profiles equally well.`,
    );
  return (
    <div>
      <p>
        {formatCount(summary.classified, 'examinee')} got one of {formatCount(model.profileCount, 'possible profile')}{' '}
        of skills. Reported results are those of the {getClassifierName(primary)}
        {secondary && `; ${getClassifierName(secondary)} is a second opinion`}.{tieDescriptions}
      </p>
      <ReportColumns>
        {summary.classifiers.map((entry) => (
          <div key={entry.classifier}>
            <MasteryTable classifier={entry} />
          </div>
        ))}
      </ReportColumns>
      <ClassificationQuality summary={summary} />
      <ReportColumns>
        {!!model.hierarchy?.length && <HierarchyPlot attributes={summary.attributes} hierarchy={model.hierarchy} />}
        {primary.commonProfiles.length > 0 && (
          <div>
            <ProfileTable summary={summary} />
          </div>
        )}
      </ReportColumns>
      <DiagnosisItems model={model} renderItemLink={renderItemLink} />
      {showQMatrix && (
        <Disclosure summary="Q-matrix">
          <QMatrixTable qMatrix={model.qMatrix} validation={model.validation} renderItemLink={renderItemLink} />
        </Disclosure>
      )}
    </div>
  );
}
