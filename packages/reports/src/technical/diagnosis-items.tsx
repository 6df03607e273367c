import { dot } from '@itemwise/numerics';
import {
  describeLatentModel,
  formatDecimal,
  formatPercent,
  formatPValue,
  formatQRowName,
  type LatentClasses,
  type ReportedDiagnosis,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Disclosure, type ItemLinkRenderer, Note } from '../elements';
import { ReportTable } from '../table';

const MAX_LISTED_PAIRS = 10;
const MAX_LISTED_CLASSES = 8;

type FittedItem = LatentClasses['items'][number];

/** The probability of the top score, with its standard error if one outcome has that score. */
function formatTopScoreProbability({ scores, probabilities, standardErrors }: FittedItem, itemClass: number): string {
  const topScore = Math.max(...scores);
  const isTop = scores.map((score) => Number(score === topScore));
  const isUnique = isTop.indexOf(1) === isTop.lastIndexOf(1);
  const standardError = isUnique ? standardErrors?.[itemClass][isTop.indexOf(1)] : undefined;
  const suffix = standardError === undefined ? '' : ` (${formatDecimal(100 * standardError, 1)})`;
  return formatPercent(dot(probabilities[itemClass], isTop)) + suffix;
}

/** With many classes, only the lowest and the highest are described. */
function describeClasses(item: FittedItem): string {
  const indices = item.classes.length > MAX_LISTED_CLASSES ? [0, item.classes.length - 1] : [...item.classes.keys()];
  return indices.map((c) => `${item.labels?.[c] ?? item.classes[c]}: ${formatTopScoreProbability(item, c)}`).join('; ');
}

interface DiagnosisItemsProps {
  model: ReportedDiagnosis['model'];
  renderItemLink: ItemLinkRenderer;
}

/** The latent class model's fit, item table and largest item-pair residuals. */
export function DiagnosisItems({ model, renderItemLink }: DiagnosisItemsProps): ReactNode {
  const { rules, latentClasses, fit } = model;
  if (!latentClasses || !fit) return null;
  const rows = latentClasses.items.map((item, j) => ({ item, rule: rules[j] }));
  return (
    <>
      <p>{describeLatentModel(model).join(' ')}</p>
      <Disclosure summary="How each item measures its skills">
        <ReportTable
          caption="Each item's rule, and how well it separates those with and without its skills"
          rows={rows}
          columns={[
            { heading: 'Item', cell: ({ rule }) => renderItemLink(rule.item) },
            rules.some(({ step }) => step) && { heading: 'Step', cell: ({ rule }) => rule.step ?? '' },
            { heading: 'Rule', isText: true, cell: ({ rule }) => rule.rule },
            { heading: 'Discrimination', cell: ({ item }) => formatDecimal(item.discrimination) },
            { heading: 'Top score, by class (SE)', isText: true, cell: ({ item }) => describeClasses(item) },
          ]}
        />
        <Note>
          Discrimination is how much more of the score range is earned with all of an item's skills than with none.
          diagnosis-items.csv has every probability.
        </Note>
      </Disclosure>
      {fit.pairs.length > 0 && (
        <Disclosure summary="The item pairs that fit worst">
          <ReportTable
            caption="Correlations of item scores, observed and expected under the diagnosis"
            rows={fit.pairs.slice(0, MAX_LISTED_PAIRS)}
            columns={[
              { heading: 'Item', cell: ({ first }) => formatQRowName(first) },
              { heading: 'With', isText: true, cell: ({ second }) => formatQRowName(second) },
              { heading: 'Observed', cell: ({ observed }) => formatDecimal(observed) },
              { heading: 'Expected', cell: ({ expected }) => formatDecimal(expected) },
              { heading: 'Adjusted p', cell: ({ p }) => formatPValue(p) },
            ]}
          />
        </Disclosure>
      )}
    </>
  );
}
