import type { ItemLinkRenderer } from '@itemwise/reports';
import { Link } from 'wouter';
import type { WindowContext } from '../windows/context';

/** Renders item names as links to the items' pages, for the run in `context`. */
export function createItemLinkRenderer({ href }: WindowContext): ItemLinkRenderer {
  return (name) => <Link href={href('item', { name })}>{name}</Link>;
}
