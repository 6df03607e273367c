import {
  FLAG_TITLES,
  flaggedFirst,
  formatCount,
  formatDecimal,
  formatInteger,
  formatPercent,
  MISSING_VALUE_TEXT,
  type Calibration,
  type ItemReview,
  type TestReview,
} from '@itemwise/schemas';
import { Fragment, type ReactNode } from 'react';
import { Disclosure, Note, ReportColumns, SeverityBadge, type ItemLinkRenderer } from '../elements';
import { ItemReport } from '../item-report';
import { DifPlot, DriftPlot } from '../plots/item-effects';
import { ReportTable } from '../table';

const MAX_DETAILED_ITEMS = 150;
/** With more items than this, the table scrolls, and the details after the first `PREVIEW_ITEM_COUNT` are collapsed. */
const MAX_UNCOLLAPSED_ITEMS = 40;
const PREVIEW_ITEM_COUNT = 10;
/** The maximum number of items with a problem whose details are initially open. */
const MAX_OPEN_ITEMS = 3;
const MIN_LISTED_PAIRS = 5;

/** Maps the name of each detailed item to its element id. Ids are numbered, because names are arbitrary user text. */
export function createItemElementIds(items: readonly ItemReview[]): Map<string, string> {
  return new Map(
    flaggedFirst(items)
      .slice(0, MAX_DETAILED_ITEMS)
      .map(({ item }, index) => [item, `item-${index + 1}`]),
  );
}

function FlagBadges({ item: { flags } }: { item: ItemReview }): ReactNode {
  return (
    <span className="iw-flags">
      {flags.map(({ code, severity }, index) => (
        <Fragment key={index}>
          {' '}
          <SeverityBadge severity={severity}>{FLAG_TITLES[code]}</SeverityBadge>
        </Fragment>
      ))}
    </span>
  );
}

/** The main statistics of each item, with flagged items first. */
export function ItemTable({
  items,
  renderItemLink,
}: {
  items: readonly ItemReview[];
  renderItemLink: ItemLinkRenderer;
}): ReactNode {
  return (
    <ReportTable
      caption={`${formatCount(items.length, 'item')}, flagged ones first`}
      rows={flaggedFirst(items)}
      columns={[
        { heading: 'Item', cell: ({ item }) => renderItemLink(item) },
        { heading: 'Flags', isText: true, cell: (item) => <FlagBadges item={item} /> },
        {
          heading: 'Format',
          isText: true,
          cell: ({ format, status }) => (status === 'scored' ? format : `${format}, ${status}`),
        },
        items.some(({ key }) => key) && {
          heading: 'Key',
          isText: true,
          cell: ({ key }) => (key ? key.join(', ') || 'None' : MISSING_VALUE_TEXT),
        },
        { heading: 'Answers', cell: ({ answers }) => formatInteger(answers) },
        { heading: 'Points earned', cell: ({ difficulty }) => formatPercent(difficulty) },
        { heading: 'Item-rest', cell: ({ itemRest }) => formatDecimal(itemRest) },
        { heading: 'Misfit', cell: ({ fit }) => formatDecimal(fit?.rmsd, 3) },
      ]}
    />
  );
}

function LocalDependenceTable({
  review,
  renderItemLink,
}: {
  review: TestReview;
  renderItemLink: ItemLinkRenderer;
}): ReactNode {
  const { highest, pairs, mean } = review.localDependence;
  if (highest.length === 0) return null;
  return (
    <div>
      <ReportTable
        caption="Pairs of items that depend most on each other"
        rows={highest.slice(0, Math.max(MIN_LISTED_PAIRS, highest.filter(({ flagged }) => flagged).length))}
        columns={[
          { heading: 'Item', cell: ({ first }) => renderItemLink(first) },
          { heading: 'With', isText: true, cell: ({ second }) => renderItemLink(second) },
          {
            heading: 'Q3',
            cell: ({ q3, flagged }) =>
              flagged ? <SeverityBadge severity="warning">{formatDecimal(q3)}</SeverityBadge> : formatDecimal(q3),
          },
        ]}
      />
      <Note>
        Q3 is the correlation that ability leaves unexplained. Its mean over {formatCount(pairs, 'pair')} is{' '}
        {formatDecimal(mean)}.
      </Note>
    </div>
  );
}

interface ItemDetailsProps {
  review: TestReview;
  calibration?: Calibration;
  /** The element id of each item whose details are rendered. */
  elementIds: Map<string, string>;
}

function ItemDetails({ review, calibration, elementIds }: ItemDetailsProps): ReactNode {
  const details = flaggedFirst(review.items)
    .filter(({ item }) => elementIds.has(item))
    .map((item, index) => (
      <details
        key={item.item}
        className="iw-item-details"
        open={index < MAX_OPEN_ITEMS && item.flags[0]?.severity === 'problem'}
      >
        <summary>
          {item.item}
          <FlagBadges item={item} />
        </summary>
        {/* Browsers open a closed `details` element when a link targets one of its descendants. */}
        <div id={elementIds.get(item.item)}>
          <ItemReport item={item} review={review} calibration={calibration} compact />
        </div>
      </details>
    ));
  const visibleCount = details.length > MAX_UNCOLLAPSED_ITEMS ? PREVIEW_ITEM_COUNT : details.length;
  return (
    <>
      <h3>Item by item</h3>
      {details.length < review.items.length && (
        <Note>Details are given for the first {details.length} items of the table.</Note>
      )}
      {details.slice(0, visibleCount)}
      {details.length > visibleCount && (
        <Disclosure summary={formatCount(details.length - visibleCount, 'more item')}>
          {details.slice(visibleCount)}
        </Disclosure>
      )}
    </>
  );
}

export function ItemsSection({
  review,
  calibration,
  elementIds,
  renderItemLink,
}: ItemDetailsProps & { renderItemLink: ItemLinkRenderer }): ReactNode {
  const { items, dif } = review;
  return (
    <>
      <div className={items.length > MAX_UNCOLLAPSED_ITEMS ? 'iw-long' : undefined}>
        <ItemTable items={items} renderItemLink={renderItemLink} />
      </div>
      <Note>
        A marked item earns its point only for the whole key. Item-rest is its correlation with the other items, and
        mean rest the score on them of those who chose an option, in SDs. Misfit is the typical gap between observed and
        expected scores, as a share of the item's range.
      </Note>
      <ReportColumns>
        {dif && <DifPlot items={items} difGroups={dif} />}
        {calibration?.link && <DriftPlot link={calibration.link} />}
        <LocalDependenceTable review={review} renderItemLink={renderItemLink} />
      </ReportColumns>
      {elementIds.size > 0 && <ItemDetails review={review} calibration={calibration} elementIds={elementIds} />}
    </>
  );
}
