import { DifPlot, DriftPlot, ItemReport, ItemTable, ReportColumns } from '@itemwise/reports';
import { flaggedFirst, formatCount } from '@itemwise/schemas';
import { type ReactNode } from 'react';
import { Link } from 'wouter';
import { setQuery, useQueryParameters } from '../query-string';
import { ReportView } from '../ui/report-view';
import { Checkbox, Search } from '../ui/fields';
import { QueryBoundary } from '../ui/query-boundary';
import { Card, EmptyState } from '../ui/page';
import type { ResultsContext } from '../windows/context';
import { useFindings } from './findings';
import { createItemLinkRenderer } from './item-link';

const MAX_UNSCROLLED_ITEMS = 40;

export function ItemsTab(context: ResultsContext): ReactNode {
  const { search = '', flagged } = useQueryParameters();
  return (
    <QueryBoundary queries={[useFindings(context.runId)]}>
      {({ review, calibration }) => {
        if (!review)
          return (
            <EmptyState title="This window has no item review">
              It has too few examinees for one, and was scored on released parameters. See the items in the window that
              they came from.
            </EmptyState>
          );
        const { items, dif, notes } = review;
        const link = calibration?.link;
        const withFlags = items.filter(({ flags }) => flags.length > 0);
        const visibleItems = (flagged ? withFlags : items).filter(({ item }) =>
          item.toLowerCase().includes(search.toLowerCase()),
        );
        return (
          <>
            <Card
              title="Items"
              description={`${formatCount(items.length, 'item')}, ${withFlags.length || 'none'} flagged. Open one for its curves and options.`}
            >
              <div className="toolbar">
                <Search label="Find an item" text={search} onSearch={(text) => setQuery({ search: text })} />
                <Checkbox
                  label="Flagged only"
                  checked={!!flagged}
                  onChange={({ target }) => setQuery({ flagged: target.checked ? 'only' : undefined })}
                />
              </div>
              {visibleItems.length === 0 ? (
                <p className="quiet">No item matches. Clear the search or the filter.</p>
              ) : (
                <ReportView scrollable={items.length > MAX_UNSCROLLED_ITEMS}>
                  <ItemTable items={visibleItems} renderItemLink={createItemLinkRenderer(context)} />
                </ReportView>
              )}
              {notes.map((note) => (
                <small key={note}>{note}</small>
              ))}
            </Card>
            <Card title="Differences by group, and drift">
              {(dif || link) && (
                <ReportView>
                  <ReportColumns>
                    {dif && <DifPlot items={items} difGroups={dif} />}
                    {link && <DriftPlot link={link} />}
                  </ReportColumns>
                </ReportView>
              )}
              {!dif && (
                <p className="quiet">
                  To check whether items favour a group (DIF), name its column under "Reading and analysis" in the{' '}
                  <Link href={context.href('settings')}>settings</Link>.
                </p>
              )}
              {!link && (
                <p className="quiet">Drift shows once a window is linked to one that was released before it.</p>
              )}
            </Card>
          </>
        );
      }}
    </QueryBoundary>
  );
}

export function ItemTab({ runId, href }: ResultsContext): ReactNode {
  const { name } = useQueryParameters();
  return (
    <QueryBoundary queries={[useFindings(runId)]}>
      {({ review, calibration }) => {
        const items = flaggedFirst(review?.items ?? []);
        const index = items.findIndex(({ item }) => item === name);
        if (!review || index < 0)
          return (
            <EmptyState
              title="This test has no such item"
              actions={
                <Link className="button" href={href('items')}>
                  See all items
                </Link>
              }
            >
              Check its name in the list.
            </EmptyState>
          );
        const item = items[index];
        const getNeighborHref = (offset: number): string =>
          href('item', { name: items.at((index + offset) % items.length)?.item });
        const drifted = calibration?.link?.released.some((anchor) => anchor.item === name);
        const facts = [
          `Format: ${item.format}`,
          item.key && `key: ${item.key.join(', ') || 'no option'}`,
          item.status !== 'scored' && item.status,
          drifted && 'has drifted, and is no longer an anchor',
          calibration?.link?.drifted?.some((anchor) => anchor.item === name) && 'has drifted, and is kept as an anchor',
          `${index + 1} of ${items.length}, flagged ones first`,
        ];
        return (
          <Card
            title={item.item}
            description={facts.filter(Boolean).join(' · ')}
            actions={
              <>
                <Link className="button" href={getNeighborHref(-1)}>
                  Previous
                </Link>
                <Link className="button" href={getNeighborHref(1)}>
                  Next
                </Link>
                <Link
                  className={item.suggestedKey ? 'button primary' : 'button'}
                  href={href('adjudicate', { item: name })}
                >
                  {item.key ? 'Change the key' : 'Drop or credit it'}
                </Link>
              </>
            }
          >
            <ReportView>
              <ItemReport item={item} review={review} calibration={calibration} />
            </ReportView>
          </Card>
        );
      }}
    </QueryBoundary>
  );
}
